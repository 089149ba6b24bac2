/* Passes of a 3 by 3 tent whose taps lie 1, 2, 4... pixels apart add up to one wide, smooth tent,
 * at a cost that grows with the logarithm of the radius. */
#include "kernels/filters/filter_kernel.h"

/* The last pass takes what is left of the radius. */
DEVICE int blur_spacing(int radius, int pass) {
    return clamp_int(radius - ((1 << pass) - 1), 0, 1 << pass);
}

SAMPLE_KERNELS(blur, filter_args) {
    int across = blur_spacing(args.value >> args.shift_x, args.pass);
    int down = blur_spacing(args.value >> args.shift_y, args.pass);
    STORE((TENT(across, down) + 8) >> 4);
}

FILTER(blur, .usage = "blur=R", .summary = "blur over R pixels, 1 to 64 (default 2)",
       .max_value = 64, .default_value = 2, .value_is_radius = true)
