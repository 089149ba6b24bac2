/* Drawing in the caller's context, whatever its state. */
#ifndef FRAMEPASS_ENDPOINT_GL_DRAW_H
#define FRAMEPASS_ENDPOINT_GL_DRAW_H

#include "endpoint/gl/gl.h"

enum { GL_DRAW_UNITS = 3, GL_MOST_DRAW_BUFFERS = 16 };

/* The caller's state, while ours is set. */
typedef struct gl_draw_state {
    uint32_t switched_off; /* A bit for each of draw.c's switches. */
    GLint read_framebuffer, draw_framebuffer, program, vertex_array, active_texture;
    GLint textures[GL_DRAW_UNITS], samplers[GL_DRAW_UNITS];
    GLfloat viewport[4];
    GLint polygon_mode[2], clip_origin, clip_depth;
    GLuint masked;
    GLint masks[GL_MOST_DRAW_BUFFERS][4];
    bool paused_feedback, program_can_return;
} gl_draw_state;

/* Between these, a draw or a blit replaces the pixels of the first draw buffer, and nothing else.
 * The framebuffers, the program, the viewport and the first units' 2D textures may be changed. */
gl_draw_state gl_draw_begin(gl_endpoint *self);
void gl_draw_end(const gl_endpoint *self, const gl_draw_state *before);

/* Three vertices, into the first draw buffer of the caller's framebuffer. */
void gl_draw_over_target(const gl_driver *gl);
/* False for a program in use that was deleted, or failed to link anew: it ends once replaced. */
bool gl_program_can_return(const gl_driver *gl, GLint program);

void gl_set_viewport(const gl_driver *gl, const GLint box[4]);
/* Unless it is `filtered`, the texture's own settings do not count. */
void gl_bind_unit(const gl_endpoint *self, GLuint unit, GLuint texture, bool filtered);
/* Binds the library's own framebuffer for drawing, with only this attached. Zero empties it. */
void gl_draw_into(const gl_endpoint *self, GLenum attachment, GLuint texture);

/* A texture of at least that size for the library's own use, until the next call. */
fpass_status gl_spare_image_of(gl_endpoint *self, GLenum format, GLsizei width, GLsizei height,
                               GLuint *texture);

/* Builds *program unless it is built already. Each shader gets the context's version line, and
 * then `defines`. With no `vertex`, three vertices cover the viewport. */
fpass_status gl_build_draw(const gl_driver *gl, GLuint *program, const char *defines,
                           const char *vertex, const char *fragment);
/* For gl_compute_into. */
fpass_status gl_build_compute(const gl_driver *gl, GLuint *program, const char *defines,
                              const char *compute);

/* measure.c */

/* The width, height and depth of a level, for OpenGL ES 3.0, which tells them only to a shader.
 * `type` is the samples', such as GL_FLOAT. It waits for the GPU. */
fpass_status gl_measure_texture(gl_endpoint *self, GLenum target, GLuint texture, GLint level,
                                GLenum type, uint32_t size[3]);

#endif
