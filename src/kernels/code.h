/* What a kernel's file leaves in the program for compute_load. */
#ifndef FRAMEPASS_KERNELS_CODE_H
#define FRAMEPASS_KERNELS_CODE_H

#include <stddef.h>

enum { KERNEL_BUFFERS = 8 };

/* A rectangle of a launch's items, for one of the CPU's threads. */
typedef struct kernel_tile {
    void *const *buffers;
    const void *args;
    int width, height, margin;
    int left, right, top, bottom;
} kernel_tile;

typedef struct kernel_code {
    const char *name;
    size_t args_size;
    const char *ptx, *opencl; /* The text of the whole file. */
    void (*run)(const kernel_tile *tile);
} kernel_code;

#endif
