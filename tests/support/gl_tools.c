#include "support/gl_tools.h"

#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gl_layout gl_layout_of(fpass_format format, const plane_shape *shape) {
    static const GLenum internal_formats[][4] = {
        [FPASS_SAMPLE_U8] = {GL_R8, GL_RG8, GL_RGB8, GL_RGBA8},
        [FPASS_SAMPLE_U16] = {GL_R16, GL_RG16, GL_RGB16, GL_RGBA16},
        [FPASS_SAMPLE_F16] = {GL_R16F, GL_RG16F, GL_RGB16F, GL_RGBA16F},
        [FPASS_SAMPLE_F32] = {GL_R32F, GL_RG32F, GL_RGB32F, GL_RGBA32F}};
    static const GLenum integer_formats[][4] = {
        [FPASS_SAMPLE_U8] = {GL_R8UI, GL_RG8UI, 0, GL_RGBA8UI},
        [FPASS_SAMPLE_U16] = {GL_R16UI, GL_RG16UI, 0, GL_RGBA16UI},
        [FPASS_SAMPLE_U32] = {GL_R32UI, GL_RG32UI, 0, GL_RGBA32UI},
        [FPASS_SAMPLE_I8] = {GL_R8I, GL_RG8I, 0, GL_RGBA8I},
        [FPASS_SAMPLE_I16] = {GL_R16I, GL_RG16I, 0, GL_RGBA16I},
        [FPASS_SAMPLE_I32] = {GL_R32I, GL_RG32I, 0, GL_RGBA32I}};
    static const GLenum types[] = {GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_HALF_FLOAT, GL_FLOAT,
                                   GL_UNSIGNED_INT,  GL_BYTE,           GL_SHORT,      GL_INT};
    static const GLenum orders[][4] = {{GL_RED, GL_RG, GL_RGB, GL_RGBA},
                                       {GL_RED_INTEGER, GL_RG_INTEGER, 0, GL_RGBA_INTEGER}};
    gl_layout layout = {
        (shape->integer ? integer_formats : internal_formats)[shape->sample][shape->channels - 1],
        orders[shape->integer][shape->channels - 1], types[shape->sample],
        shape->depth ? GL_TEXTURE_3D : GL_TEXTURE_2D};
    if (format == FPASS_BGRA8 || format == FPASS_BGR8) {
        layout.format = format == FPASS_BGRA8 ? GL_BGRA : GL_BGR;
    }
    return layout;
}

void gl_store(gl_layout layout, const plane_shape *shape) {
    GLsizei width = (GLsizei)shape->width, height = (GLsizei)shape->height;
    if (shape->depth) {
        glTexImage3D(GL_TEXTURE_3D, 0, (GLint)layout.internal_format, width, height,
                     (GLsizei)shape->depth, 0, layout.format, layout.type, NULL);
    } else {
        glTexImage2D(GL_TEXTURE_2D, 0, (GLint)layout.internal_format, width, height, 0,
                     layout.format, layout.type, NULL);
    }
}

void gl_write_texture(GLuint texture, gl_layout layout, const plane_shape *shape,
                      const void *rows) {
    GLsizei width = (GLsizei)shape->width, height = (GLsizei)shape->height;
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glBindTexture(layout.target, texture);
    if (shape->depth) {
        glTexSubImage3D(GL_TEXTURE_3D, 0, 0, 0, 0, width, height, (GLsizei)shape->depth,
                        layout.format, layout.type, rows);
    } else {
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, layout.format, layout.type, rows);
    }
    glBindTexture(layout.target, 0);
}

/* OpenGL ES promises only four full channels. Patterns hold only normal floats. */
static void read_slice_in_es(const plane_shape *shape, uint8_t *rows) {
    size_t bytes = shape->pixel_bytes / shape->channels,
           pixels = (size_t)shape->width * shape->height;
    bool fraction = !shape->integer && shape->sample <= FPASS_SAMPLE_U16;
    GLenum type = fraction          ? (bytes == 1 ? GL_UNSIGNED_BYTE : GL_UNSIGNED_SHORT)
                  : !shape->integer ? GL_FLOAT
                  : shape->sample >= FPASS_SAMPLE_I8 ? GL_INT
                                                     : GL_UNSIGNED_INT;
    size_t wide_bytes = fraction ? bytes : 4;
    uint8_t *wide = check_allocate(pixels * 4 * wide_bytes);
    glReadPixels(0, 0, (GLsizei)shape->width, (GLsizei)shape->height,
                 shape->integer ? GL_RGBA_INTEGER : GL_RGBA, type, wide);
    for (size_t i = 0; i < pixels * shape->channels; i++) {
        uint32_t value = 0;
        memcpy(&value, wide + (i / shape->channels * 4 + i % shape->channels) * wide_bytes,
               wide_bytes);
        if (shape->sample == FPASS_SAMPLE_F16) {
            value = (value >> 16 & 0x8000) | (((value >> 13) - (112 << 10)) & 0x7FFF);
        }
        memcpy(rows + i * bytes, &value, bytes);
    }
    free(wide);
}

static void read_texture_in_es(GLuint texture, const plane_shape *shape, uint8_t *rows) {
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    for (uint32_t z = 0; z < shape->rows / shape->height; z++) {
        if (shape->depth) {
            glFramebufferTextureLayer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0,
                                      (GLint)z);
        } else {
            glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                                   texture, 0);
        }
        read_slice_in_es(shape, rows + (size_t)z * shape->height * shape->row_bytes);
    }
    glDeleteFramebuffers(1, &framebuffer);
}

bool gl_can_draw_signed_fractions(void) {
    return epoxy_is_desktop_gl() || (epoxy_has_gl_extension("GL_EXT_render_snorm") &&
                                     epoxy_has_gl_extension("GL_EXT_texture_norm16"));
}

bool gl_can_ask_levels(void) {
    return epoxy_gl_version() >= 31;
}

static GLint level_parameter(GLenum target, GLenum name) {
    GLint value = 0;
    glGetTexLevelParameteriv(target, 0, name, &value);
    return value;
}

void gl_read_texture(GLuint texture, gl_layout layout, const plane_shape *shape, void *rows) {
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glBindTexture(layout.target, texture);
    if (gl_can_ask_levels()) {
        assert_int_equal(level_parameter(layout.target, GL_TEXTURE_WIDTH), shape->width);
        assert_int_equal(level_parameter(layout.target, GL_TEXTURE_HEIGHT), shape->height);
        assert_int_equal(level_parameter(layout.target, GL_TEXTURE_DEPTH),
                         shape->rows / shape->height);
    }
    if (epoxy_is_desktop_gl()) {
        glGetTexImage(layout.target, 0, layout.format, layout.type, rows);
    } else {
        read_texture_in_es(texture, shape, rows);
    }
    glBindTexture(layout.target, 0);
}

static void attach_shader(GLuint program, GLenum stage, const char *head, const char *body) {
    const char *parts[] = {epoxy_is_desktop_gl()
                               ? "#version 330\n"
                               : "#version 300 es\nprecision highp float;\nprecision highp "
                                 "int;\nprecision highp sampler2D;\n",
                           head, body};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, COUNT_OF(parts), parts, NULL);
    glCompileShader(shader);
    GLint compiled = 0;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char log[512];
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
        FAIL("a shader does not compile: %s", log);
    }
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint gl_build_program(const char *fragment) {
    return gl_build_program_of("vec4", fragment);
}

GLuint gl_build_program_of(const char *type, const char *fragment) {
    char head[512];
    snprintf(head, sizeof head, "out %s colour;\n%s\n", type, SOURCE_TEXT(PATTERN_WORD_FUNCTION));
    GLuint program = glCreateProgram();
    attach_shader(
        program, GL_VERTEX_SHADER, "",
        "void main() {\n"
        "    gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1);\n"
        "}");
    attach_shader(program, GL_FRAGMENT_SHADER, head, fragment);
    glLinkProgram(program);
    GLint linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    CHECK(linked);
    return program;
}
