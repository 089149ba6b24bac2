/* For tests that call GL themselves. Each needs a current context. */
#ifndef FRAMEPASS_TESTS_SUPPORT_GL_TOOLS_H
#define FRAMEPASS_TESTS_SUPPORT_GL_TOOLS_H

#include "support/pattern.h"

#include <epoxy/gl.h>

/* The texture format of a plane, and how its bytes lie in memory. */
typedef struct gl_layout {
    GLenum internal_format, format, type;
} gl_layout;

gl_layout gl_layout_of(fpass_format format, const plane_shape *shape);

/* A program that covers the viewport with three vertices. `fragment` sets `colour`,
 * and may call pattern_word. */
GLuint gl_build_program(const char *fragment);

/* Fails the test if a GL error is pending. */
#define CHECK_GL() CHECK_DRIVER((int)glGetError())

#endif
