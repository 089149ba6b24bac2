/* From an attachment to a texture: in one step where GL allows it, else by way of a spare image. */
#include "endpoint/gl/draw.h"
#include "endpoint/gl/framebuffer.h"

#include <stdio.h>

/* `part` is the first pixel's place, the step from row to row, and whether to encode as sRGB. */
#define FETCH_CODE                                                                                 \
    "uniform highp SAMPLER source;\n"                                                              \
    "uniform ivec4 part;\n"                                                                        \
    "#define FETCH(at) texelFetch(source, part.xy + ivec2(at.x, at.y * part.z), 0)\n"

static const char fragment_shader[] =
    FETCH_CODE "out vec4 colour;\n"
               "void main() {\n"
               "    colour = FETCH(ivec2(gl_FragCoord));\n"
               "    vec3 curved = 1.055 * pow(colour.rgb, vec3(1.0 / 2.4)) - 0.055;\n"
               "    if (part.w != 0) colour.rgb = mix(12.92 * colour.rgb, curved, step(0.0031308, "
               "colour.rgb));\n"
               "}\n";

static const char compute_shader[] =
    FETCH_CODE "layout(binding = 0) writeonly uniform IMAGE target;\n"
               "void main() {\n"
               "    ivec2 at = ivec2(gl_GlobalInvocationID);\n"
               "    if (all(lessThan(at, imageSize(target)))) imageStore(target, at, FETCH(at));\n"
               "}\n";

/* No blit turns depth into colour, and OpenGL ES decodes sRGB in each. */
static bool needs_shader(const gl_driver *gl, const gl_attachment *source) {
    return source->is_depth || (source->samples.srgb && gl->is_es);
}

/* Samples are resolved only into their own format, and in OpenGL ES only into the same place. */
static bool needs_spare(const gl_driver *gl, const gl_attachment *source,
                        const plane_layout *plane) {
    bool moves = source->flipped || source->x || source->y;
    bool converts =
        source->samples.format &&
        (source->samples.format != gl_pixel_format_of(plane).internal || source->samples.srgb);
    return needs_shader(gl, source) || (source->multisampled && (converts || (moves && gl->is_es)));
}

static fpass_status find_spare(gl_endpoint *self, const gl_attachment *source, GLuint *spare,
                               GLenum *point) {
    GLenum format = source->samples.srgb ? GL_SRGB8_ALPHA8 : source->samples.format;
    *point = gl_use_of(format).attachment;
    return gl_spare_image_of(self, format, source->x + source->width, source->y + source->height,
                             spare);
}

static void use_program(const gl_endpoint *self, GLuint program, const gl_attachment *source,
                        GLuint fetched) {
    const gl_driver *gl = &self->gl;
    const GLint part[] = {source->x, source->y + (source->flipped ? source->height - 1 : 0),
                          source->flipped ? -1 : 1, source->samples.srgb};
    gl->glUseProgram(program);
    gl->glUniform4iv(gl->glGetUniformLocation(program, "part"), 1, part);
    gl_bind_unit(self, 0, fetched, false);
}

static fpass_status compute_to_frame(gl_endpoint *self, const gl_attachment *source, GLuint fetched,
                                     GLuint texture, const plane_layout *plane) {
    GLenum type = source->samples.integer ? source->samples.type : GL_FLOAT;
    GLuint *program = &self->tools.fetch_computes[gl_sampler_kind(type)];
    char defines[64];
    (void)snprintf(defines, sizeof defines,
                   "#define SAMPLER %ssampler2D\n#define IMAGE %simage2D\n",
                   gl_sampler_prefix(type), gl_sampler_prefix(type));
    TRY(gl_build_compute(&self->gl, program, defines, compute_shader));
    use_program(self, *program, source, fetched);
    gl_compute_into(&self->gl, texture, gl_pixel_format_of(plane).internal, source->width,
                    source->height);
    return FPASS_OK;
}

static void blit_in_place(const gl_driver *gl, const gl_attachment *source) {
    GLint right = source->x + source->width, top = source->y + source->height;
    gl->glBlitFramebuffer(source->x, source->y, right, top, source->x, source->y, right, top,
                          source->is_depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

static void blit_to_frame(const gl_endpoint *self, const gl_attachment *source, GLuint texture) {
    GLint first = source->flipped ? source->height : 0;
    gl_draw_into(self, GL_COLOR_ATTACHMENT0, texture);
    self->gl.glBlitFramebuffer(source->x, source->y, source->x + source->width,
                               source->y + source->height, 0, first, source->width,
                               source->height - first, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

static void blit_spare_to_frame(const gl_endpoint *self, const gl_attachment *source, GLuint spare,
                                GLuint texture) {
    const gl_driver *gl = &self->gl;
    gl->glBindFramebuffer(GL_READ_FRAMEBUFFER, self->framebuffer);
    gl->glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, spare, 0);
    blit_to_frame(self, source, texture);
    gl->glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 0, 0);
}

static fpass_status draw_spare_to_frame(gl_endpoint *self, const gl_attachment *source,
                                        GLuint spare, GLuint texture) {
    const gl_driver *gl = &self->gl;
    TRY(gl_build_draw(gl, &self->tools.fetch_program, "#define SAMPLER sampler2D\n", NULL,
                      fragment_shader));
    use_program(self, self->tools.fetch_program, source, spare);
    gl_draw_into(self, GL_COLOR_ATTACHMENT0, texture);
    gl_set_viewport(gl, (GLint[]){0, 0, source->width, source->height});
    gl->glDrawArrays(GL_TRIANGLES, 0, 3);
    return FPASS_OK;
}

static fpass_status copy(gl_endpoint *self, const gl_attachment *source, GLuint texture,
                         const plane_layout *plane) {
    const gl_driver *gl = &self->gl;
    bool computes = self->prefers_compute && plane->channels != 3; /* No image has three. */
    if (computes && source->texture) {
        return compute_to_frame(self, source, source->texture, texture, plane);
    }
    GLuint spare = 0;
    GLenum point = GL_NONE;
    TRY(needs_spare(gl, source, plane) ? find_spare(self, source, &spare, &point) : FPASS_OK);
    gl->glBindFramebuffer(GL_READ_FRAMEBUFFER, source->framebuffer);
    GLenum selected = gl_attachment_select(gl, source);
    if (spare) {
        gl_draw_into(self, point, spare);
        blit_in_place(gl, source);
    } else {
        blit_to_frame(self, source, texture);
    }
    gl->glReadBuffer(selected);
    if (needs_shader(gl, source)) {
        return computes ? compute_to_frame(self, source, spare, texture, plane)
                        : draw_spare_to_frame(self, source, spare, texture);
    }
    if (spare) {
        blit_spare_to_frame(self, source, spare, texture);
    }
    return FPASS_OK;
}

fpass_status gl_attachment_copy(gl_endpoint *self, const gl_attachment *source, GLuint texture,
                                const plane_layout *plane) {
    gl_draw_state before = gl_draw_begin(self);
    fpass_status status = copy(self, source, texture, plane);
    gl_draw_into(self, GL_COLOR_ATTACHMENT0,
                 0); /* An attached texture would outlive its channel. */
    gl_draw_end(self, &before);
    return status;
}
