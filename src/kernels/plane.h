/* One plane of a picture as a kernel sees it, in 8- or 16-bit samples. */
#ifndef FRAMEPASS_KERNELS_PLANE_H
#define FRAMEPASS_KERNELS_PLANE_H

#include "kernels/device.h"

typedef struct plane_shape {
    int32_t width, height; /* In samples, so Cb and Cr of an interleaved plane both count. */
    int32_t step;          /* Samples from a pixel to the next: 1, or 2 if interleaved. */
    int32_t depth;         /* Bits that count. */
    int32_t shift;         /* Bits below those, as in P010. */
} plane_shape;

/* Defines the kernels name_8 and name_16 over one body, in which `bytes` is the constant size of a
 * sample. */
#define SAMPLE_KERNELS(name, args_type)                                                            \
    DEVICE void name##_sample(kernel_item, args_type, int, int, int);                              \
    KERNEL(name##_8, args_type) {                                                                  \
        name##_sample(item, args, x, y, 1);                                                        \
    }                                                                                              \
    KERNEL(name##_16, args_type) {                                                                 \
        name##_sample(item, args, x, y, 2);                                                        \
    }                                                                                              \
    DEVICE void name##_sample(kernel_item item, args_type args, int x, int y, int bytes)

DEVICE int plane_depth(plane_shape shape, int bytes) {
    return bytes == 1 ? 8 : shape.depth;
}

DEVICE int plane_clamp(plane_shape shape, int bytes, int value) {
    return clamp_int(value, 0, (1 << plane_depth(shape, bytes)) - 1);
}

DEVICE int row_load(GLOBAL const uint8_t *row, plane_shape shape, int bytes, int x) {
    return bytes == 1 ? row[x] : ((GLOBAL const uint16_t *)row)[x] >> shape.shift;
}

DEVICE void row_store(GLOBAL uint8_t *row, plane_shape shape, int bytes, int x, int value) {
    if (bytes == 1) {
        row[x] = (uint8_t)value;
    } else {
        ((GLOBAL uint16_t *)row)[x] = (uint16_t)(value << shape.shift);
    }
}

/* The same component `pixels` to the right of sample x, or at the picture's edge if that is nearer.
 * The launch's margin must cover the reach. */
DEVICE int plane_column(kernel_item item, plane_shape shape, int x, int pixels) {
    int column = x + pixels * shape.step, component = x & (shape.step - 1);
    return item.inside ? column
                       : clamp_int(column, component, shape.width - shape.step + component);
}

#endif
