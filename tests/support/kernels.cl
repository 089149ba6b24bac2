/* The kernels of an OpenCL side. pattern_word is put before them. */

kernel void fill(global uchar *data, ulong offset, ulong pitch, ulong row_bytes, uint key,
                 uint keep, uint set) {
    ulong x = get_global_id(0), y = get_global_id(1);
    uint word = (pattern_word(key, x, y) & keep) | set;
    for (ulong at = x * 4; at < x * 4 + 4 && at < row_bytes; at++, word >>= 8) {
        data[offset + y * pitch + at] = word;
    }
}

kernel void tally(global const uint *data, ulong pitch, uint width, uint key, global uint *wrong) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x < width && data[y * pitch / 4 + x] != pattern_word(key, x, y)) {
        atomic_inc(wrong);
    }
}

/* Only NVIDIA's devices have a clock that a kernel can read. */
#ifdef __NV_CL_C_VERSION
ulong now_ns(void) {
    ulong time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

kernel void spin(uint microseconds, global uint *sink) {
    ulong start = now_ns();
    while (now_ns() - start < microseconds * 1000UL) {
    }
}

kernel void locate(global uint *word, global ulong *place) {
    *place = (ulong)word;
}

kernel void watch(global ulong *place, uint gate, ulong limit_ns) {
    volatile global uint *opened = (volatile global uint *)*place;
    ulong start = now_ns();
    while (*opened < gate && now_ns() - start < limit_ns) {
    }
}
#else
kernel void spin(uint microseconds, global uint *sink) {
    if (get_global_id(0) == 0) {
        uint value = 1;
        for (ulong i = 0; i < microseconds * 300UL; i++) {
            value = pattern_word(value, i, 0);
        }
        sink[1] = value;
    }
}
#endif
