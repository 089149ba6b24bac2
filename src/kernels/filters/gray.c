#include "kernels/filters/filter_kernel.h"

SAMPLE_KERNELS(gray, filter_args) {
    int sample = SOURCE(0, 0);
    STORE(args.is_chroma ? LEVEL(128) : sample);
}

FILTER(gray, .usage = "gray", .summary = "remove the colour")
