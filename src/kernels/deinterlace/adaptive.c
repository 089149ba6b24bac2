/* Blends an estimate from the fields before and after with one from the field itself, by how much
 * the picture changes against how much vertical detail there is to lose. The constants were fitted
 * to the neural deinterlacer's training scenes. */
#include "kernels/deinterlace/fields.h"

enum { SHARE_BITS = 7, WHOLE = 1 << SHARE_BITS };

/* part / total in 128ths, rounded down. The part is below 2 to the 17th. */
DEVICE int share_of(int part, int total) {
#ifdef KERNEL_CPU
    /* Vectors divide only floats, which at these sizes round down to the same number. */
    return (int)((float)(part * WHOLE) / (float)total);
#else
    return (int)((uint32_t)(part * WHOLE) / (uint32_t)total);
#endif
}

DEVICE int mix_by(int from, int to, int share) {
    return from + (((to - from) * share + WHOLE / 2) >> SHARE_BITS);
}

#define GAP(a, a_row, b, b_row, right) abs_int(TAP(a, right, a_row) - TAP(b, right, b_row))
#define WIDE_GAP(...) (GAP(__VA_ARGS__, -1) + GAP(__VA_ARGS__, 0) + GAP(__VA_ARGS__, 1))
#define CHANGE_SINCE(field) (WIDE_GAP(field, -1, FIELD_NOW, -1) + WIDE_GAP(field, 1, FIELD_NOW, 1))
#define RIDGE(field) (2 * TAP(field, 0, 0) - TAP(field, 0, -2) - TAP(field, 0, 2))

/* Decisions are made in 8-bit levels. Stray bits above the depth must not make them overflow. */
#define LEVELS(sum) (bytes == 1 ? (sum) : min_int((sum) >> (args.shape.depth - 8), 6 * 256))

SAMPLE_KERNELS(adaptive, field_args) {
    int change_before = LEVELS(CHANGE_SINCE(FIELD_EARLIER));
    int change_after = LEVELS(CHANGE_SINCE(FIELD_LATER));
    int change_across = LEVELS(WIDE_GAP(FIELD_BEFORE, 0, FIELD_AFTER, 0));
    int least_change = min_int(change_before, change_after);
    int slope = LEVELS(WIDE_GAP(FIELD_NOW, -1, FIELD_NOW, 1));
    int ridge_before = RIDGE(FIELD_BEFORE), ridge_after = RIDGE(FIELD_AFTER);

    /* Lean towards the calmer side of time, which at a cut is the same scene. */
    int lean = share_of(change_before + 10, change_before + change_after + 20);
    int temporal = mix_by(4 * TAP(FIELD_BEFORE, 0, 0), 4 * TAP(FIELD_AFTER, 0, 0), lean);
    int ridge = mix_by(ridge_before, ridge_after, lean);

    /* The field lacks the finest vertical detail. Borrow it, less so the faster things move. */
    int doubt = change_across + 3 * least_change + LEVELS(abs_int(ridge_before - ridge_after));
    int borrowed = share_of(4 * slope, 4 * slope + doubt + 1);
    int inner = TAP(FIELD_NOW, 0, -1) + TAP(FIELD_NOW, 0, 1);
    int outer = TAP(FIELD_NOW, 0, -3) + TAP(FIELD_NOW, 0, 3);
    int spatial = 2 * inner + ((28 * (inner - outer) + ridge * borrowed + WHOLE / 2) >> SHARE_BITS);

    int motion = 3 * least_change + 2 * change_across;
    int detail = 9 * (slope + LEVELS(abs_int(ridge_before + ridge_after)) + 16);
    int moved = min_int(share_of(7 * motion, 2 * (motion + detail)), WHOLE);
    int value = (mix_by(temporal, spatial, moved) + 2) >> 2;
    field_store(item, args, x, y, bytes, plane_clamp(args.shape, bytes, value));
}
