#include "support/gl_tools.h"

#include "support/check.h"

gl_layout gl_layout_of(fpass_format format, const plane_shape *shape) {
    static const GLenum internal_formats[][4] = {
        [FPASS_SAMPLE_U8] = {GL_R8, GL_RG8, GL_RGB8, GL_RGBA8},
        [FPASS_SAMPLE_U16] = {GL_R16, GL_RG16, GL_RGB16, GL_RGBA16},
        [FPASS_SAMPLE_F16] = {GL_R16F, GL_RG16F, GL_RGB16F, GL_RGBA16F},
        [FPASS_SAMPLE_F32] = {GL_R32F, GL_RG32F, GL_RGB32F, GL_RGBA32F}};
    static const GLenum types[] = {GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_HALF_FLOAT, GL_FLOAT};
    static const GLenum orders[] = {GL_RED, GL_RG, GL_RGB, GL_RGBA};
    gl_layout layout = {internal_formats[shape->sample][shape->channels - 1],
                        orders[shape->channels - 1], types[shape->sample]};
    if (format == FPASS_BGRA8 || format == FPASS_BGR8) {
        layout.format = format == FPASS_BGRA8 ? GL_BGRA : GL_BGR;
    }
    return layout;
}

static void attach_shader(GLuint program, GLenum stage, const char *head, const char *body) {
    const char *parts[] = {"#version 330\n", head, body};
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
    GLuint program = glCreateProgram();
    attach_shader(
        program, GL_VERTEX_SHADER, "",
        "void main() {\n"
        "    gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1);\n"
        "}");
    attach_shader(program, GL_FRAGMENT_SHADER,
                  "out vec4 colour;\n" SOURCE_TEXT(PATTERN_WORD_FUNCTION) "\n", fragment);
    glLinkProgram(program);
    GLint linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    CHECK(linked);
    return program;
}
