/* A running mean over time that lets go where the picture changes, so motion leaves no trail. */
#include "kernels/filters/filter_kernel.h"

#define CHANGE(right, down) abs_int(SOURCE(right, down) - SAMPLE_OF(FILTER_HISTORY, right, down))

SAMPLE_KERNELS(denoise, filter_args) {
    int change = 4 * CHANGE(0, 0) + CHANGE(-1, 0) + CHANGE(1, 0) + CHANGE(0, -1) + CHANGE(0, 1);
    int levels = change >> (plane_depth(args.shape, bytes) - 8);
    /* Of 32 parts the past has 24 up to a mean change of 4 levels, and none from 16. */
    int kept = clamp_int((128 - levels) >> 2, 0, 24);
    int sample = SOURCE(0, 0), pull = SAMPLE_OF(FILTER_HISTORY, 0, 0) - sample;
    /* Rounding towards the new sample lets a still picture settle on its true value. */
    STORE(sample + pull * kept / 32);
}

FILTER(denoise, .usage = "denoise", .summary = "average noise away over time", .has_history = true)
