#include "bench/kernels.h"

DEVICE GLOBAL uint32_t *pixel_at(kernel_item item, pixel_args args, uint32_t x, uint32_t y) {
    return (GLOBAL uint32_t *)(BUFFER(uint8_t, 0) + y * args.pitch) + x;
}

KERNEL(bench_fill, pixel_args) {
    ((GLOBAL uint32_t *)(BUFFER(uint8_t, 0) + y * args.pitch))[x] = args.stamp;
}

/* These run for two items: the first corner and the last. */
KERNEL(bench_stamp_ends, pixel_args) {
    *pixel_at(item, args, x * args.right, x * args.bottom) = args.stamp;
}

KERNEL(bench_check, pixel_args) {
    BUFFER(uint32_t, 1)[2 * args.cell + x] = *pixel_at(item, args, x * args.right, x * args.bottom);
}

DEVICE uint32_t bobbed(kernel_item item, bob_args args, int x, int y) {
    int missing = (y ^ args.parity) & 1;
    int above = y - missing < 0 ? y + 1 : y - missing;
    int below = y + missing == item.height ? y - 1 : y + missing;
    GLOBAL const uint8_t *column = BUFFER(uint8_t, 0) + x;
    int sum = column[(size_t)above * args.source_pitch] + column[(size_t)below * args.source_pitch];
    return (sum + 1) / 2;
}

KERNEL(bench_bob, bob_args) {
    BUFFER(uint8_t, 1)[(size_t)y * args.target_pitch + x] = (uint8_t)bobbed(item, args, x, y);
}

/* Xorshift never reaches zero, which the compiler cannot know. */
KERNEL(bench_spin, spin_args) {
    uint32_t state = x + 1;
    for (uint32_t round = 0; round < args.rounds; round++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    if (state == 0) {
        *BUFFER(uint32_t, 1) = 0;
    }
}

/* The dialect has no surfaces, so each API has its own form of these. */
#if defined(KERNEL_CUDA)
KERNEL(bench_fill_surface, pixel_args) {
    asm volatile("sust.b.2d.b32.trap [%0, {%1, %2}], {%3};" ::"l"(args.surface), "r"(4 * x), "r"(y),
                 "r"(args.stamp));
}

KERNEL(bench_check_surface, pixel_args) {
    asm volatile("suld.b.2d.b32.trap {%0}, [%1, {%2, %3}];"
                 : "=r"(BUFFER(uint32_t, 1)[2 * args.cell + x])
                 : "l"(args.surface), "r"(4 * x * args.right), "r"(x * args.bottom));
}

KERNEL(bench_bob_surface, bob_args) {
    asm volatile("sust.b.2d.b8.trap [%0, {%1, %2}], {%3};" ::"l"(args.surface), "r"(x), "r"(y),
                 "h"((uint16_t)bobbed(item, args, x, y)));
}
#elif defined(KERNEL_OPENCL)
__kernel void bench_fill_surface(__write_only image2d_t image, GLOBAL uchar *b1, GLOBAL uchar *b2,
                                 GLOBAL uchar *b3, GLOBAL uchar *b4, GLOBAL uchar *b5,
                                 GLOBAL uchar *b6, GLOBAL uchar *b7, int width, int height,
                                 pixel_args args) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < width && at.y < height) {
        write_imagef(image, at, convert_float4(as_uchar4(args.stamp)) * (1.0F / 255.0F));
    }
}
#else
KERNEL_CODE(bench_fill_surface, pixel_args, NULL);
KERNEL_CODE(bench_check_surface, pixel_args, NULL);
KERNEL_CODE(bench_bob_surface, bob_args, NULL);
#endif
