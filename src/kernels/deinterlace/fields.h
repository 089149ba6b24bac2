/* Five fields of one plane, as a deinterlacer's kernels see them.
 *
 * Item (x, y) stands for one sample of rows 2y and 2y + 1: one row is given, and the other is
 * missing. FIELD_NOW and the fields two away hold the given rows; the two beside it hold the
 * missing rows, at another time. */
#ifndef FRAMEPASS_KERNELS_DEINTERLACE_FIELDS_H
#define FRAMEPASS_KERNELS_DEINTERLACE_FIELDS_H

#include "kernels/plane.h"

/* The launch's buffers. */
enum {
    FIELD_EARLIER,
    FIELD_BEFORE,
    FIELD_NOW,
    FIELD_AFTER,
    FIELD_LATER,
    FIELD_OUTPUT,
    FIELD_BUFFERS
};

/* How many pixels to each side a TAP may read. */
enum { FIELD_REACH = 1 };

typedef struct field_args {
    plane_shape shape; /* At least two rows. */
    int32_t pitch[FIELD_BUFFERS];
    int32_t given; /* The parity of the given rows: 0 for a top field. */
} field_args;

/* The nearest row of the plane that has the parity of `row`. */
DEVICE int field_row(field_args args, int row) {
    int parity = row & 1;
    return clamp_int(row, parity, ((args.shape.height - 1 - parity) & ~1) + parity);
}

/* Where the height is odd, the last item repeats a row of the one above it, with the same values.
 * That costs less than a branch, which would stop the CPU's vectors. */
DEVICE int field_missing_row(field_args args, int y) {
    return field_row(args, 2 * y + 1 - args.given);
}

DEVICE GLOBAL uint8_t *field_line(kernel_item item, field_args args, int field, int row) {
    return BUFFER(uint8_t, field) + (size_t)(field_row(args, row) * args.pitch[field]);
}

/* The sample of a field that lies `right` pixels and `down` rows from the missing one. */
#define TAP(field, right, down)                                                                    \
    row_load(field_line(item, args, field, field_missing_row(args, y) + (down)), args.shape,       \
             bytes, plane_column(item, args.shape, x, right))

/* Stores the missing sample, and copies the given one with all of its bits. */
DEVICE void field_store(kernel_item item, field_args args, int x, int y, int bytes, int value) {
    plane_shape raw = args.shape;
    raw.shift = 0;
    int given_row = 2 * y + args.given;
    int given = row_load(field_line(item, args, FIELD_NOW, given_row), raw, bytes, x);
    row_store(field_line(item, args, FIELD_OUTPUT, given_row), raw, bytes, x, given);
    row_store(field_line(item, args, FIELD_OUTPUT, field_missing_row(args, y)), args.shape, bytes,
              x, value);
}

#endif
