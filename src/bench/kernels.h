/* What the benchmark's kernels are given. Pitches count bytes. */
#ifndef FRAMEPASS_BENCH_KERNELS_H
#define FRAMEPASS_BENCH_KERNELS_H

#include "kernels/device.h"

typedef struct pixel_args {
    uint64_t surface; /* On CUDA, in place of buffer 0. */
    uint64_t pitch;
    uint32_t right, bottom; /* The last column and row. */
    uint32_t stamp, cell;
} pixel_args;

typedef struct bob_args {
    uint64_t surface; /* On CUDA, in place of buffer 1. */
    uint32_t source_pitch, target_pitch;
    int32_t parity;
} bob_args;

typedef struct spin_args {
    uint32_t rounds;
} spin_args;

#endif
