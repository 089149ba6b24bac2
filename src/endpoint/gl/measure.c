#include "endpoint/gl/draw.h"

#include <stdio.h>

static fpass_status use_program(gl_endpoint *self, GLenum target, GLenum type) {
    static const char *const shapes[GL_MEASURED_TARGETS] = {"2D", "Cube", "3D", "2DArray"};
    int shape = target == GL_TEXTURE_2D         ? 0
                : target == GL_TEXTURE_CUBE_MAP ? 1
                : target == GL_TEXTURE_3D       ? 2
                                                : 3;
    char code[192];
    (void)snprintf(code, sizeof code,
                   "uniform highp %ssampler%s measured;\n"
                   "out uvec4 size;\n"
                   "void main() { size = uvec4(textureSize(measured, 0), %s); }\n",
                   gl_sampler_prefix(type), shapes[shape], shape < 2 ? "0, 0" : "0");
    GLuint *program = &self->tools.measure_programs[shape][gl_sampler_kind(type)];
    TRY(gl_build_draw(&self->gl, program, "", NULL, code));
    self->gl.glUseProgram(*program);
    return FPASS_OK;
}

static fpass_status draw_size(gl_endpoint *self, GLenum target, GLuint texture, GLint level,
                              GLenum type, memory *pixel) {
    const gl_driver *gl = &self->gl;
    TRY(gl_spare_image_of(self, GL_RGBA32UI, 1, 1, &pixel->name));
    TRY(use_program(self, target, type));
    gl_draw_into(self, GL_COLOR_ATTACHMENT0, pixel->name);
    gl_set_viewport(gl, (GLint[]){0, 0, 1, 1});
    gl_bind_unit(self, 0, 0, false);
    GLuint bound = gl_swap_texture(gl, target, texture);
    GLint base = 0; /* A shader counts levels from it. */
    gl->glGetTexParameteriv(target, GL_TEXTURE_BASE_LEVEL, &base);
    gl->glTexParameteri(target, GL_TEXTURE_BASE_LEVEL, level);
    gl->glDrawArrays(GL_TRIANGLES, 0, 3);
    gl->glTexParameteri(target, GL_TEXTURE_BASE_LEVEL, base);
    gl->glBindTexture(target, bound);
    return FPASS_OK;
}

fpass_status gl_measure_texture(gl_endpoint *self, GLenum target, GLuint texture, GLint level,
                                GLenum type, uint32_t size[3]) {
    memory pixel = {.kind = MEMORY_IMAGE};
    gl_draw_state before = gl_draw_begin(self);
    fpass_status status = draw_size(self, target, texture, level, type, &pixel);
    gl_draw_end(self, &before);
    TRY(status);
    frame_layout one;
    TRY(layout_of_image(FPASS_RGBA32UI, 1, 1, &one));
    uint32_t found[4] = {0};
    gl_download(self, &(memory){.kind = MEMORY_HOST, .data = found, .pitch = sizeof found}, &pixel,
                one.plane);
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = found[axis];
    }
    return FPASS_OK;
}
