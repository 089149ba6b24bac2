/* Blends a temporal and a spatial estimate, each by how wrong the other is likely to be. */
#include "kernels/deinterlace/fields.h"

#define CHANGE(a, b, down) abs_int(TAP(a, 0, down) - TAP(b, 0, down))

SAMPLE_KERNELS(adaptive, field_args) {
    int near = TAP(FIELD_NOW, 0, -1) + TAP(FIELD_NOW, 0, 1);
    int far = TAP(FIELD_NOW, 0, -3) + TAP(FIELD_NOW, 0, 3);
    int spatial = (9 * near - far + 8) >> 4;
    int temporal = (TAP(FIELD_BEFORE, 0, 0) + TAP(FIELD_AFTER, 0, 0) + 1) >> 1;
    int motion = CHANGE(FIELD_BEFORE, FIELD_AFTER, 0) + CHANGE(FIELD_EARLIER, FIELD_NOW, -1) +
                 CHANGE(FIELD_EARLIER, FIELD_NOW, 1) + CHANGE(FIELD_LATER, FIELD_NOW, -1) +
                 CHANGE(FIELD_LATER, FIELD_NOW, 1);
    int share = min_int(motion >> (plane_depth(args.shape, bytes) - 8), 32);
    int value = temporal + (((spatial - temporal) * share + 16) >> 5);
    field_store(item, args, x, y, bytes, plane_clamp(args.shape, bytes, value));
}
