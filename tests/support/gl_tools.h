/* For tests that call GL themselves. Each needs a current context. */
#ifndef FRAMEPASS_TESTS_SUPPORT_GL_TOOLS_H
#define FRAMEPASS_TESTS_SUPPORT_GL_TOOLS_H

#include "support/pattern.h"

#include <epoxy/gl.h>

/* The texture format of a plane, and how its bytes lie in memory. */
typedef struct gl_layout {
    GLenum internal_format, format, type, target;
} gl_layout;

gl_layout gl_layout_of(fpass_format format, const plane_shape *shape);

/* OpenGL ES 3.0 tells neither the size nor the format of a texture. */
bool gl_can_ask_levels(void);

/* Into GL_RGBA8_SNORM and GL_RGBA16_SNORM, for which OpenGL ES needs extensions. */
bool gl_can_draw_signed_fractions(void);

/* Makes mutable storage for the texture that is bound to the layout's target. */
void gl_store(gl_layout layout, const plane_shape *shape);
/* Level 0 of a texture of that shape, from and to tight rows. */
void gl_write_texture(GLuint texture, gl_layout layout, const plane_shape *shape, const void *rows);
void gl_read_texture(GLuint texture, gl_layout layout, const plane_shape *shape, void *rows);

/* A program that covers the viewport with three vertices. `fragment` sets `colour`,
 * and may call pattern_word. */
GLuint gl_build_program(const char *fragment);
/* The same, where `colour` has that type, such as "uvec4". */
GLuint gl_build_program_of(const char *type, const char *fragment);

/* Fails the test if a GL error is pending. */
#define CHECK_GL() CHECK_DRIVER((int)glGetError())

#endif
