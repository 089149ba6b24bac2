/* Where the bytes of a frame lie. */
#ifndef FRAMEPASS_CORE_LAYOUT_H
#define FRAMEPASS_CORE_LAYOUT_H

#include <framepass/channel.h>

#include <stdbool.h>

/* A buffer is one row of bytes, with no width. */
typedef struct plane_layout {
    uint32_t width, height;
    uint32_t channels, pixel_bytes;
    fpass_sample sample;
    bool blue_first;
    size_t row_bytes, pitch;
} plane_layout;

typedef struct frame_layout {
    fpass_format format;
    uint32_t width, height;
    uint64_t bytes; /* Of a buffer. */
    uint32_t planes;
    bool repacked; /* No image that compute can see holds these bytes as GL's texture does. */
    plane_layout plane[FPASS_MAX_PLANES];
} frame_layout;

fpass_status layout_of_image(fpass_format format, uint32_t width, uint32_t height,
                             frame_layout *layout);
fpass_status layout_of_buffer(uint64_t bytes, frame_layout *layout);

bool layout_equal(const frame_layout *a, const frame_layout *b);
uint64_t layout_total_bytes(const frame_layout *layout);

static inline size_t plane_bytes(const plane_layout *plane) {
    return plane->pitch * plane->height;
}

#endif
