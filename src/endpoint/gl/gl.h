/* The GL endpoint. Its table's entries need the context current, but for mark_poll. */
#ifndef FRAMEPASS_ENDPOINT_GL_H
#define FRAMEPASS_ENDPOINT_GL_H

#include "driver/gl.h"
#include "endpoint/endpoint.h"
#include "endpoint/table.h"

enum { GL_SPARE_IMAGES = 8, GL_MEASURED_TARGETS = 4, GL_SAMPLER_KINDS = 3 };

/* For samples of a type such as GL_FLOAT: which kind of sampler, and what its name starts with. */
static inline int gl_sampler_kind(GLenum type) {
    return type == GL_UNSIGNED_INT ? 1 : type == GL_INT ? 2 : 0;
}

static inline const char *gl_sampler_prefix(GLenum type) {
    return type == GL_UNSIGNED_INT ? "u" : type == GL_INT ? "i" : "";
}

typedef struct gl_spare_image {
    GLuint texture;
    GLenum format;
    GLsizei width, height;
} gl_spare_image;

/* What the library draws with. Each is made at its first use. */
typedef struct gl_tools {
    GLuint vertex_array, nearest, framebuffer;
    GLuint fetch_program, fetch_computes[GL_SAMPLER_KINDS];
    GLuint measure_programs[GL_MEASURED_TARGETS][GL_SAMPLER_KINDS];
    gl_spare_image spares[GL_SPARE_IMAGES];
} gl_tools;

typedef struct gl_endpoint {
    fpass_endpoint base;
    gl_get_proc_address *own_proc_address;
    _Atomic(gl_get_current *) current_context;
    _Atomic(void *) context; /* NULL while detached. */
    gl_driver gl;
    /* Exists only in our context, and only until that is lost. It tells the context
     * from a later one at the same address, and asks nothing that the caller might miss. */
    GLsync token;
    GLuint framebuffer, copy_program, volume_copy_program, download_program;
    memory scratch; /* A buffer for copies that GL cannot make in one step. It grows on demand. */
    gl_tools tools;
    uint8_t driver_uuid[16];
    bool is_software, is_nvidia;
    bool prefers_compute; /* To a triangle, for writing every pixel of a texture. */
    /* The features that formats need, for threads that do not have the context. */
    atomic_bool is_es, has_16_bit_fractions, has_float_targets;
} gl_endpoint;

static inline const gl_driver *gl_of(const fpass_endpoint *endpoint) {
    return &((const gl_endpoint *)endpoint)->gl;
}

/* Set-up alone checks for GL's errors: the caller's go to the log first, then ours are read. */
void gl_begin_setup(fpass_endpoint *endpoint);
fpass_status gl_check_setup(fpass_endpoint *endpoint, const char *action);

/* Each binds, and returns what was bound so that the same call can put it back. */
GLuint gl_swap_texture(const gl_driver *gl, GLenum target, GLuint texture);
GLuint gl_swap_buffer(const gl_driver *gl, GLenum target, GLuint buffer);

static inline GLenum gl_target_of(const memory *texture) {
    return texture->depth ? GL_TEXTURE_3D : GL_TEXTURE_2D;
}

static inline GLint gl_integer(const gl_driver *gl, GLenum name) {
    GLint value = 0;
    gl->glGetIntegerv(name, &value);
    return value;
}

typedef struct gl_pixel_format {
    GLenum internal, format, type;
} gl_pixel_format;

/* What one attachment of the read framebuffer holds. */
typedef struct gl_samples {
    GLenum type;   /* Such as GL_FLOAT or GL_UNSIGNED_NORMALIZED. */
    GLenum format; /* The sized format that it amounts to, or GL_NONE. */
    GLint bits;    /* Of red, or of depth. */
    bool integer, srgb;
} gl_samples;

/* Where a texture of some sized format is attached, and pixels that it would take. */
typedef struct gl_image_use {
    GLenum attachment, format, type;
} gl_image_use;

/* formats.c */
gl_image_use gl_use_of(GLenum internal);
gl_samples gl_depth_samples(const gl_driver *gl, GLenum attachment, bool with_stencil);
gl_pixel_format gl_pixel_format_of(const plane_layout *plane);
GLint gl_attachment_parameter(const gl_driver *gl, GLenum attachment, GLenum name);
GLenum gl_component_type(const gl_driver *gl, GLenum attachment);
gl_samples gl_colour_samples(const gl_driver *gl, GLenum attachment);
fpass_status gl_check_layout(fpass_endpoint *, const frame_layout *);
fpass_status gl_check_image(fpass_endpoint *, const memory *, const frame_layout *, uint32_t plane);

/* memory.c */
fpass_status gl_allocate(fpass_endpoint *, memory_kind, const plane_layout *, memory *);
fpass_status gl_import_memory(fpass_endpoint *, export_handle *, memory_kind, const plane_layout *,
                              memory *);
void gl_free(fpass_endpoint *, memory *);

/* draw.c; the rest of it is in draw.h. */
void gl_tools_delete(gl_endpoint *self);

/* inspect.c */
fpass_status gl_inspect(fpass_endpoint *, const fpass_plane *, memory *);
/* The texture at that point of the read framebuffer, if it is a GL_TEXTURE_2D whose first level is
 * what is attached; else zero. The context must have `has_target_query`. */
GLuint gl_plain_texture_at(const gl_driver *gl, GLenum point);
GLint gl_named_parameter(const gl_driver *gl, GLuint texture, GLenum name);
/* Binds the texture to the first of these targets that takes it, and returns that or GL_NONE. */
GLenum gl_bind_as_any(fpass_endpoint *, GLuint texture, const GLenum *targets, size_t count,
                      GLuint *bound);

/* copy.c */
fpass_status gl_copy(fpass_endpoint *, void *queue, memory *target, memory *source,
                     const plane_layout *);

/* pixels.c. Between a texture and rows in a buffer or on the host. */
void gl_upload(const gl_endpoint *self, const memory *texture, const memory *rows,
               const plane_layout *);
/* False if this context cannot read that format as it is. */
bool gl_download(const gl_endpoint *self, const memory *rows, const memory *texture,
                 const plane_layout *);
/* Reads four full channels, as every context can, and narrows them into the host's rows. */
fpass_status gl_download_narrowing(const gl_endpoint *self, const memory *rows,
                                   const memory *texture, const plane_layout *);
/* False if GL cannot read it through a framebuffer. */
bool gl_texture_samples(const gl_endpoint *self, const memory *texture, gl_samples *);
/* With a buffer bound, GL takes an offset for the pointer. */
static inline void *gl_row_of(const memory *rows, size_t row) {
    uintptr_t start = rows->name ? rows->offset : (uintptr_t)rows->data;
    return (void *)(start + row * rows->pitch);
}

/* shader_copy.c. Textures must be complete. Each gives false if it cannot do the copy. */
void gl_shader_copy_prepare(gl_endpoint *self);
/* Runs the compute program in use, whose groups are 32 by 8, with the texture as image 0. */
void gl_compute_into(const gl_driver *gl, GLuint texture, GLenum format, GLsizei width,
                     GLsizei height);
void gl_shader_copy_prepare_volumes(gl_endpoint *self);
/* Between two textures of one format. */
bool gl_shader_copy(const gl_endpoint *self, GLuint target, GLuint source, const plane_layout *);
bool gl_shader_download(const gl_endpoint *self, const memory *rows, const memory *texture,
                        const plane_layout *);

/* order.c */
void gl_note_read(fpass_endpoint *, mark *);
fpass_status gl_mark_create(fpass_endpoint *, mark *);
void gl_mark_destroy(fpass_endpoint *, mark *);
fpass_status gl_mark_set(fpass_endpoint *, void *queue, mark *);
fpass_status gl_mark_poll(fpass_endpoint *, const mark *);
fpass_status gl_import_semaphore(fpass_endpoint *, export_handle *, semaphore *);
void gl_semaphore_destroy(fpass_endpoint *, semaphore *);
fpass_status gl_wait(fpass_endpoint *, void *queue, const handover *);
fpass_status gl_signal(fpass_endpoint *, void *queue, const handover *);

#endif
