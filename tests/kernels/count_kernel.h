#ifndef FRAMEPASS_TESTS_KERNELS_COUNT_KERNEL_H
#define FRAMEPASS_TESTS_KERNELS_COUNT_KERNEL_H

#include "kernels/device.h"

typedef struct count_args {
    uint32_t amount;
} count_args;

#endif
