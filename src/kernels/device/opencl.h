/* device.h for OpenCL C 1.2. The build expands these macros, so a driver sees one plain text. */
#ifndef FRAMEPASS_KERNELS_DEVICE_OPENCL_H
#define FRAMEPASS_KERNELS_DEVICE_OPENCL_H

/* Macros, since some drivers declare these names and some do not. */
#define int8_t char
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

#define GLOBAL __global
#define UNUSED
#define DEVICE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define UNROLL_ON_GPU UNROLL
#define SHARED __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL_X ((int)get_local_id(0))
#define LOCAL_Y ((int)get_local_id(1))
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))

#define square_root sqrt
#define inverse_square_root rsqrt

#define KERNEL_PARAMETERS(args_type)                                                               \
    GLOBAL uchar *b0, GLOBAL uchar *b1, GLOBAL uchar *b2, GLOBAL uchar *b3, GLOBAL uchar *b4,      \
        GLOBAL uchar *b5, GLOBAL uchar *b6, GLOBAL uchar *b7, int item_width, int item_height,     \
        args_type args

/* Local arrays may be declared only in a kernel itself, so a group kernel's body cannot be a
 * function of its own; it starts with GROUP_ITEM instead. */
#define GROUP_KERNEL(name, args_type) __kernel void name(KERNEL_PARAMETERS(args_type))
#define GROUP_ITEM                                                                                 \
    int x = get_global_id(0), y = get_global_id(1);                                                \
    kernel_item item = {{b0, b1, b2, b3, b4, b5, b6, b7}, item_width, item_height, 0}

#define KERNEL(name, args_type)                                                                    \
    KERNEL_BODY(name, args_type);                                                                  \
    GROUP_KERNEL(name, args_type) {                                                                \
        GROUP_ITEM;                                                                                \
        if (x < item_width && y < item_height) {                                                   \
            name##_item(item, args, x, y);                                                         \
        }                                                                                          \
    }                                                                                              \
    KERNEL_BODY(name, args_type)

#endif
