/* How the samples of a frame lie in memory. */
#ifndef FRAMEPASS_KERNELS_LAYOUT_H
#define FRAMEPASS_KERNELS_LAYOUT_H

#include "kernels/compute.h"
#include "kernels/plane.h"

typedef struct frame_layout {
    fpass_format_info format;
    plane_shape planes[FPASS_MAX_PLANES];
} frame_layout;

fpass_status frame_layout_of(const fpass_frame *frame, frame_layout *layout);

/* The same for a kernel's input, which must be YUV and match `output` in format and size. */
fpass_status frame_layout_of_picture(const fpass_frame *input, const fpass_frame *output,
                                     frame_layout *layout);

static inline bool frames_alike(const fpass_frame *a, const fpass_frame *b) {
    return a && b && a->format == b->format && a->width == b->width && a->height == b->height;
}

#endif
