/* An unsharp mask on luma. Sharpening chroma would only add fringes. */
#include "kernels/filters/filter_kernel.h"

SAMPLE_KERNELS(sharpen, filter_args) {
    int sample = SOURCE(0, 0);
    int sharp = plane_clamp(args.shape, bytes, (32 * sample - TENT(1, 1) + 8) >> 4);
    STORE(args.is_chroma ? sample : sharp);
}

FILTER(sharpen, .usage = "sharpen", .summary = "strengthen fine detail")
