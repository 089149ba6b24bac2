/* Copies by compute shader. glCopyImageSubData goes through the raster units, of which
 * data-centre GPUs have very few. glGetTexImage goes through a copy engine, and beside a long
 * kernel the change of engine costs GL a time slice. */
#include "endpoint/gl/draw.h"

enum { GROUP_WIDTH = 32, GROUP_HEIGHT = 8, WORD_BYTES = 4, SUREST_BLOCK_BYTES = 1 << 27 };

#define PREAMBLE                                                                                   \
    "#version 430\n"                                                                               \
    "#extension GL_EXT_shader_image_load_formatted : require\n"                                    \
    "layout(local_size_x = 32, local_size_y = 8) in;\n"

#define COPY_CODE(image, place)                                                                    \
    PREAMBLE                                                                                       \
    "layout(binding = 0) readonly uniform " image " source;\n"                                     \
    "layout(binding = 1) writeonly uniform " image " target;\n"                                    \
    "void main() { imageStore(target, " place ", imageLoad(source, " place ")); }\n"

static const char copy_code[] = COPY_CODE("uimage2D", "ivec2(gl_GlobalInvocationID)");
static const char volume_copy_code[] = COPY_CODE("uimage3D", "ivec3(gl_GlobalInvocationID)");

/* An invocation makes one word of a row: several small pixels, or part of a large one. */
static const char download_code[] =
    PREAMBLE "layout(binding = 0) readonly uniform uimage2D source;\n"
             "layout(std430, binding = 0) writeonly buffer rows { uint words[]; };\n"
             "layout(location = 0) uniform uvec2 shape;\n"
             "void main() {\n"
             "    uint pixel_bytes = shape.x, pitch_words = shape.y;\n"
             "    uvec2 at = gl_GlobalInvocationID.xy;\n"
             "    if (at.x >= pitch_words || at.y >= uint(imageSize(source).y)) return;\n"
             "    uint word = 0u;\n"
             "    for (uint done = 0u; done < 4u; done += pixel_bytes) {\n"
             "        uint start = 4u * at.x + done;\n"
             "        uvec4 pixel = imageLoad(source, ivec2(start / pixel_bytes, at.y));\n"
             "        word |= pixel[start % pixel_bytes / 4u] << (8u * done);\n"
             "    }\n"
             "    words[at.y * pitch_words + at.x] = word;\n"
             "}\n";

static GLuint compile(const gl_driver *gl, const char *code) {
    GLuint program = gl->glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &code);
    GLint linked = GL_FALSE;
    gl->glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        gl->glDeleteProgram(program);
    }
    return linked ? program : 0;
}

void gl_shader_copy_prepare(gl_endpoint *self) {
    const gl_driver *gl = &self->gl;
    bool usable = !self->is_software && gl->has_compute && gl->has_formatless_loads;
    self->copy_program = usable ? compile(gl, copy_code) : 0;
    self->volume_copy_program = 0;
    self->download_program = usable ? compile(gl, download_code) : 0;
    log_write(&self->base.log, FPASS_LOG_INFO, "GL copies textures %s compute shaders",
              self->copy_program && self->download_program ? "with" : "without");
}

void gl_shader_copy_prepare_volumes(gl_endpoint *self) {
    if (self->copy_program && !self->volume_copy_program) {
        self->volume_copy_program = compile(&self->gl, volume_copy_code);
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

/* A program cannot be changed during transform feedback. */
static bool can_borrow_program(const gl_driver *gl, GLint *program) {
    *program = gl_integer(gl, GL_CURRENT_PROGRAM);
    return !gl_integer(gl, GL_TRANSFORM_FEEDBACK_ACTIVE) && gl_program_can_return(gl, *program);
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

static image_binding swap_image(const gl_driver *gl, GLuint unit, GLuint texture, GLint access,
                                const plane_layout *plane) {
    image_binding before = get_binding(gl, unit);
    set_binding(gl, unit,
                (image_binding){.texture = (GLint)texture,
                                .layered = plane->depth > 0,
                                .access = access,
                                .format = (GLint)raw_format_of(plane)});
    return before;
}

static void dispatch(const gl_driver *gl, GLuint source, GLuint columns,
                     const plane_layout *plane) {
    image_binding before = swap_image(gl, 0, source, GL_READ_ONLY, plane);
    gl->glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
    gl->glDispatchCompute((columns + GROUP_WIDTH - 1) / GROUP_WIDTH,
                          (plane->height + GROUP_HEIGHT - 1) / GROUP_HEIGHT, plane_slices(plane));
    gl->glMemoryBarrier(GL_ALL_BARRIER_BITS);
    set_binding(gl, 0, before);
}

void gl_compute_into(const gl_driver *gl, GLuint texture, GLenum format, GLsizei width,
                     GLsizei height) {
    image_binding before = get_binding(gl, 0);
    set_binding(gl, 0,
                (image_binding){
                    .texture = (GLint)texture, .access = GL_WRITE_ONLY, .format = (GLint)format});
    gl->glDispatchCompute(((GLuint)width + GROUP_WIDTH - 1) / GROUP_WIDTH,
                          ((GLuint)height + GROUP_HEIGHT - 1) / GROUP_HEIGHT, 1);
    gl->glMemoryBarrier(GL_ALL_BARRIER_BITS);
    set_binding(gl, 0, before);
}

bool gl_shader_copy(const gl_endpoint *self, GLuint target, GLuint source,
                    const plane_layout *plane) {
    const gl_driver *gl = &self->gl;
    GLint program = 0;
    GLuint ours = plane->depth ? self->volume_copy_program : self->copy_program;
    if (!ours || raw_format_of(plane) == GL_NONE || !can_borrow_program(gl, &program)) {
        return false;
    }
    image_binding before = swap_image(gl, 1, target, GL_WRITE_ONLY, plane);
    gl->glUseProgram(ours);
    dispatch(gl, source, plane->width, plane);
    gl->glUseProgram((GLuint)program);
    set_binding(gl, 1, before);
    return true;
}

typedef struct block_binding {
    GLint general, indexed;
    GLint64 start, size;
} block_binding;

static block_binding swap_block(const gl_driver *gl, GLuint buffer) {
    block_binding before;
    gl->glGetIntegerv(GL_SHADER_STORAGE_BUFFER_BINDING, &before.general);
    gl->glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, 0, &before.indexed);
    gl->glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, 0, &before.start);
    gl->glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, 0, &before.size);
    gl->glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    return before;
}

static void restore_block(const gl_driver *gl, block_binding before) {
    if (before.size > 0) {
        gl->glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, (GLuint)before.indexed, before.start,
                              before.size);
    } else {
        gl->glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, (GLuint)before.indexed);
    }
    gl->glBindBuffer(GL_SHADER_STORAGE_BUFFER, (GLuint)before.general);
}

bool gl_shader_download(const gl_endpoint *self, const memory *rows, const memory *texture,
                        const plane_layout *plane) {
    const gl_driver *gl = &self->gl;
    /* It writes a row's padding too, so only into the library's own staging buffers. */
    bool fits = rows->kind == MEMORY_HOST && rows->name && rows->bytes <= SUREST_BLOCK_BYTES &&
                !plane->depth && !plane->blue_first && raw_format_of(plane) != GL_NONE &&
                texture->gl.raw_format == gl_pixel_format_of(plane).internal;
    GLint program = 0;
    if (!self->download_program || !fits || !can_borrow_program(gl, &program)) {
        return false;
    }
    GLuint pitch_words = (GLuint)(rows->pitch / WORD_BYTES);
    block_binding before = swap_block(gl, rows->name);
    gl->glUseProgram(self->download_program);
    gl->glUniform2ui(0, plane->pixel_bytes, pitch_words);
    dispatch(gl, texture->name, pitch_words, plane);
    gl->glUseProgram((GLuint)program);
    restore_block(gl, before);
    return true;
}
