/* device.h for CUDA, as clang compiles it with no toolkit. */
#ifndef FRAMEPASS_KERNELS_DEVICE_CUDA_H
#define FRAMEPASS_KERNELS_DEVICE_CUDA_H

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef unsigned long size_t;

#define GLOBAL
#define UNUSED __attribute__((unused))
#define DEVICE static inline __attribute__((device, always_inline, unused))
#define UNROLL _Pragma("unroll")
#define UNROLL_ON_GPU UNROLL
#define SHARED __attribute__((shared))
#define BARRIER() __nvvm_bar_sync(0)
#define LOCAL_X __nvvm_read_ptx_sreg_tid_x()
#define LOCAL_Y __nvvm_read_ptx_sreg_tid_y()
#define GROUP_X __nvvm_read_ptx_sreg_ctaid_x()
#define GROUP_Y __nvvm_read_ptx_sreg_ctaid_y()

DEVICE float square_root(float value) {
    return __nvvm_sqrt_rn_f(value);
}

/* Approximate, so the targets may differ in the last bits. */
DEVICE float inverse_square_root(float value) {
    return __nvvm_rsqrt_approx_ftz_f(value);
}

#define KERNEL_ENTRY(name, args_type, runs)                                                        \
    KERNEL_BODY(name, args_type);                                                                  \
    extern "C" __attribute__((global)) void name(                                                  \
        uint8_t *b0, uint8_t *b1, uint8_t *b2, uint8_t *b3, uint8_t *b4, uint8_t *b5, uint8_t *b6, \
        uint8_t *b7, int width, int height, args_type args) {                                      \
        int x = GROUP_X * __nvvm_read_ptx_sreg_ntid_x() + LOCAL_X;                                 \
        int y = GROUP_Y * __nvvm_read_ptx_sreg_ntid_y() + LOCAL_Y;                                 \
        kernel_item item = {{b0, b1, b2, b3, b4, b5, b6, b7}, width, height, 0};                   \
        if (runs) {                                                                                \
            name##_item(item, args, x, y);                                                         \
        }                                                                                          \
    }                                                                                              \
    KERNEL_BODY(name, args_type)

#define KERNEL(name, args_type) KERNEL_ENTRY(name, args_type, x < width && y < height)
#define GROUP_KERNEL(name, args_type) KERNEL_ENTRY(name, args_type, true)
#define GROUP_ITEM (void)0

#endif
