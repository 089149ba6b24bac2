/* Copies a texture with a compute shader. glCopyImageSubData goes through the raster
 * units, of which data-centre GPUs have very few. */
#include "endpoint/gl.h"

enum { GROUP_WIDTH = 32, GROUP_HEIGHT = 8, IMAGE_UNITS = 2 };

static const char source_code[] = "#version 430\n"
                                  "#extension GL_EXT_shader_image_load_formatted : require\n"
                                  "layout(local_size_x = 32, local_size_y = 8) in;\n"
                                  "layout(binding = 0) readonly uniform uimage2D source;\n"
                                  "layout(binding = 1) writeonly uniform uimage2D target;\n"
                                  "void main() {\n"
                                  "    ivec2 at = ivec2(gl_GlobalInvocationID.xy);\n"
                                  "    imageStore(target, at, imageLoad(source, at));\n"
                                  "}\n";

void gl_shader_copy_prepare(gl_endpoint *self) {
    const gl_driver *gl = &self->gl;
    self->copy_program = 0;
    if (self->is_software || gl->version < 43 || !gl->has_formatless_loads) {
        return;
    }
    const char *code = source_code;
    GLuint program = gl->glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &code);
    GLint linked = GL_FALSE;
    gl->glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked) {
        self->copy_program = program;
    } else {
        gl->glDeleteProgram(program);
    }
}

/* Seen as integers of the pixel's size, the bits cross untouched. */
static GLenum raw_format_of(const plane_layout *plane) {
    switch (plane->pixel_bytes) {
    case 1:
        return GL_R8UI;
    case 2:
        return GL_R16UI;
    case 4:
        return GL_R32UI;
    case 8:
        return GL_RG32UI;
    case 16:
        return GL_RGBA32UI;
    default:
        return GL_NONE;
    }
}

/* A program cannot be changed during transform feedback, nor put back once it is deleted. */
static bool can_borrow_program(const gl_driver *gl, GLint *program) {
    GLint feeding_back = GL_FALSE;
    GLint deleted = GL_FALSE;
    gl->glGetIntegerv(GL_TRANSFORM_FEEDBACK_ACTIVE, &feeding_back);
    gl->glGetIntegerv(GL_CURRENT_PROGRAM, program);
    if (*program) {
        gl->glGetProgramiv((GLuint)*program, GL_DELETE_STATUS, &deleted);
    }
    return !feeding_back && !deleted;
}

typedef struct image_binding {
    GLint texture, level, layered, layer, access, format;
} image_binding;

static image_binding get_binding(const gl_driver *gl, GLuint unit) {
    image_binding bound;
    gl->glGetIntegeri_v(GL_IMAGE_BINDING_NAME, unit, &bound.texture);
    gl->glGetIntegeri_v(GL_IMAGE_BINDING_LEVEL, unit, &bound.level);
    gl->glGetIntegeri_v(GL_IMAGE_BINDING_LAYERED, unit, &bound.layered);
    gl->glGetIntegeri_v(GL_IMAGE_BINDING_LAYER, unit, &bound.layer);
    gl->glGetIntegeri_v(GL_IMAGE_BINDING_ACCESS, unit, &bound.access);
    gl->glGetIntegeri_v(GL_IMAGE_BINDING_FORMAT, unit, &bound.format);
    return bound;
}

static void set_binding(const gl_driver *gl, GLuint unit, image_binding to) {
    gl->glBindImageTexture(unit, (GLuint)to.texture, to.level, (GLboolean)to.layered, to.layer,
                           (GLenum)to.access, (GLenum)to.format);
}

bool gl_shader_copy(const gl_endpoint *self, GLuint target, GLuint source,
                    const plane_layout *plane) {
    const gl_driver *gl = &self->gl;
    GLint format = (GLint)raw_format_of(plane);
    GLint program = 0;
    if (!self->copy_program || format == GL_NONE || !can_borrow_program(gl, &program)) {
        return false;
    }
    image_binding before[IMAGE_UNITS] = {get_binding(gl, 0), get_binding(gl, 1)};
    set_binding(
        gl, 0, (image_binding){.texture = (GLint)source, .access = GL_READ_ONLY, .format = format});
    set_binding(
        gl, 1,
        (image_binding){.texture = (GLint)target, .access = GL_WRITE_ONLY, .format = format});
    gl->glUseProgram(self->copy_program);
    gl->glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
    gl->glDispatchCompute((plane->width + GROUP_WIDTH - 1) / GROUP_WIDTH,
                          (plane->height + GROUP_HEIGHT - 1) / GROUP_HEIGHT, 1);
    gl->glMemoryBarrier(GL_ALL_BARRIER_BITS);
    gl->glUseProgram((GLuint)program);
    set_binding(gl, 0, before[0]);
    set_binding(gl, 1, before[1]);
    return true;
}
