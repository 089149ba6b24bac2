/* Sobel's gradient of luma, as white on black. */
#include "kernels/filters/filter_kernel.h"

SAMPLE_KERNELS(edges, filter_args) {
    int across = SOURCE(1, -1) + 2 * SOURCE(1, 0) + SOURCE(1, 1) - SOURCE(-1, -1) -
                 2 * SOURCE(-1, 0) - SOURCE(-1, 1);
    int down = TENT_ROW(1, 1) - TENT_ROW(1, -1);
    int black = args.is_full_range ? 0 : LEVEL(16);
    int white = args.is_full_range ? LEVEL(256) - 1 : LEVEL(235);
    int edge = min_int(black + ((abs_int(across) + abs_int(down)) >> 1), white);
    STORE(args.is_chroma ? LEVEL(128) : edge);
}

FILTER(edges, .usage = "edges", .summary = "show only the edges")
