/* Each missing sample is the mean of those above and below it. */
#include "kernels/deinterlace/fields.h"

SAMPLE_KERNELS(bob, field_args) {
    field_store(item, args, x, y, bytes, (TAP(FIELD_NOW, 0, -1) + TAP(FIELD_NOW, 0, 1) + 1) >> 1);
}
