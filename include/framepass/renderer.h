/* Inside a renderer that owns the window: its framebuffers, its buffers, and drawing there.
 *
 * Each call is GL-side, works whatever GL state is set, and leaves that state as it was.
 * docs/renderers.md lists the few limits. */
#ifndef FRAMEPASS_RENDERER_H
#define FRAMEPASS_RENDERER_H

#include <framepass/frame.h>

enum { FPASS_ATTACHMENT_DEPTH = -1 };
enum { FPASS_FRAMEBUFFER_FLIP = 1 /* Row 0 of the frame is the picture's top, not its bottom. */ };

/* One attachment of a framebuffer: a texture or a renderbuffer, multisampled or not. */
typedef struct fpass_framebuffer {
    uint32_t struct_size;
    uint32_t name;      /* Zero is the window's own; send it before the swap. */
    int32_t attachment; /* The index of a colour attachment, or FPASS_ATTACHMENT_DEPTH. */
    uint32_t flags;     /* FPASS_FRAMEBUFFER_ */
    /* The part to send, from the bottom left. Default: all of it. GL does not know the size of a
     * window, so there the default is the viewport. */
    uint32_t x, y, width, height;
} fpass_framebuffer;

/* Begins a write, copies the attachment on the GPU, and ends. The channel has its size, and:
 *
 *   for depth             FPASS_R32F, which gets the stored values, from 0 to 1
 *   for integers          an integer format of the same sign, with at least as many bits
 *   for any other colour  any other format of one plane; sRGB is not decoded
 *
 * Of a pixel's samples, colours are averaged, while integers and depth come from one.
 * The first call for a kind of attachment may compile a shader and make a texture.
 * `meta` may be NULL. The frame's meta.origin is set to say which row is on top.
 *
 * Returns: as fpass_write_begin. An incomplete framebuffer, a missing attachment, and a size or
 *   kind that does not match are FPASS_ERROR_INVALID. */
FPASS_API fpass_status fpass_send_framebuffer(fpass_channel *channel, uint64_t timeout_ns,
                                              const fpass_framebuffer *source,
                                              const fpass_meta *meta);

/* fpass_send and fpass_receive with a GL buffer of the caller's, which must not be mapped unless
 * persistently. From `offset` it holds a buffer's bytes, or tight rows, plane after plane. The
 * rest is left alone. `bytes` is how much of an FPASS_BUFFER to send, and ignored for an image.
 *
 * Returns: as those. A range that does not fit the buffer is FPASS_ERROR_INVALID. */
FPASS_API fpass_status fpass_send_buffer(fpass_channel *channel, uint64_t timeout_ns,
                                         uint32_t buffer, uint64_t offset, uint64_t bytes,
                                         const fpass_meta *meta);
FPASS_API fpass_status fpass_receive_buffer(fpass_channel *channel, uint64_t timeout_ns,
                                            uint32_t buffer, uint64_t offset,
                                            fpass_frame *received);

/* Draws frames in the context of a GL endpoint, which it keeps alive and follows through
 * fpass_gl_detach and fpass_gl_attach. */
typedef struct fpass_painter fpass_painter;

/* Compiles the usual shaders; any other is compiled at its first use. On failure *painter is NULL.
 */
FPASS_API fpass_status fpass_painter_create(fpass_endpoint *gl, fpass_painter **painter);

/* Clears the pointer, and accepts NULL. Any thread may call it: unless the context is current,
 * the painter's GL names go with that context. */
FPASS_API void fpass_painter_destroy(fpass_painter **painter);

enum {
    FPASS_PAINT_FIT = 1, /* Keep the picture's shape, and leave the rest of the viewport alone. */
    FPASS_PAINT_IDS = 2  /* Give each integer a colour of its own, and zero black. */
};

/* Draws an image that is on loan to a GL side in this context. It covers the viewport, in the
 * first draw buffer of the framebuffer that is bound, whatever the scissor box. The frame may be
 * ended as soon as this returns.
 *
 * The picture follows its meta: matrix, range, bit depth, HDR transfer, siting, aspect, origin
 * and rotation (to the nearest quarter turn). An unspecified matrix is BT.709 from 1280 wide or
 * above 576 high, else BT.601. One channel is grey, two are red and green, and alpha is ignored.
 * An integer shows as its share of the largest that its type holds. To draw only the first
 * columns and rows, pass a copy of the frame with a lower width and height. */
FPASS_API fpass_status fpass_painter_draw(fpass_painter *painter, const fpass_frame *frame,
                                          uint32_t flags);

#endif
