/* What programs built against release 1.0 rely on, with 64-bit pointers. Add to these
 * tables, and never change an entry. */
#include "support/check.h"

#include <stdio.h>

typedef struct fact {
    const char *name;
    long long now, released;
} fact;

#define CONSTANT(name, value)                                                                      \
    { #name, name, value }
#define MEMBER(type, member, offset, bytes)                                                        \
    {"the offset of " #type "." #member, offsetof(type, member), offset}, {                        \
        "the size of " #type "." #member, sizeof(__typeof__(((type *)0)->member)), bytes           \
    }
/* For structs with no struct_size, which may never grow. */
#define FIXED_SIZE(type, bytes)                                                                    \
    { "the size of " #type, sizeof(type), bytes }

static const fact constants[] = {
    CONSTANT(FPASS_OK, 0),
    CONSTANT(FPASS_AGAIN, 1),
    CONSTANT(FPASS_CLOSED, 2),
    CONSTANT(FPASS_ERROR_INVALID, -1),
    CONSTANT(FPASS_ERROR_UNAVAILABLE, -2),
    CONSTANT(FPASS_ERROR_LIMIT, -3),
    CONSTANT(FPASS_ERROR_MEMORY, -4),
    CONSTANT(FPASS_ERROR_CONTEXT, -5),
    CONSTANT(FPASS_ERROR_STALE, -6),
    CONSTANT(FPASS_ERROR_DEVICE, -7),
    CONSTANT(FPASS_ERROR_FORKED, -8),
    CONSTANT(FPASS_LOG_ERROR, 1),
    CONSTANT(FPASS_LOG_WARNING, 2),
    CONSTANT(FPASS_LOG_INFO, 3),
    CONSTANT(FPASS_RGBA8, 0),
    CONSTANT(FPASS_R8, 1),
    CONSTANT(FPASS_RG8, 2),
    CONSTANT(FPASS_R16, 3),
    CONSTANT(FPASS_RG16, 4),
    CONSTANT(FPASS_RGBA16, 5),
    CONSTANT(FPASS_R16F, 6),
    CONSTANT(FPASS_RG16F, 7),
    CONSTANT(FPASS_RGBA16F, 8),
    CONSTANT(FPASS_R32F, 9),
    CONSTANT(FPASS_RG32F, 10),
    CONSTANT(FPASS_RGBA32F, 11),
    CONSTANT(FPASS_BGRA8, 12),
    CONSTANT(FPASS_RGB8, 13),
    CONSTANT(FPASS_BGR8, 14),
    CONSTANT(FPASS_NV12, 15),
    CONSTANT(FPASS_P010, 16),
    CONSTANT(FPASS_YUV420P, 17),
    CONSTANT(FPASS_YUV422P, 18),
    CONSTANT(FPASS_YUV444P, 19),
    CONSTANT(FPASS_YUV420P16, 20),
    CONSTANT(FPASS_YUV422P16, 21),
    CONSTANT(FPASS_YUV444P16, 22),
    CONSTANT(FPASS_BUFFER, 23),
    CONSTANT(FPASS_SAMPLE_U8, 0),
    CONSTANT(FPASS_SAMPLE_U16, 1),
    CONSTANT(FPASS_SAMPLE_F16, 2),
    CONSTANT(FPASS_SAMPLE_F32, 3),
    CONSTANT(FPASS_MATRIX_BT709, 1),
    CONSTANT(FPASS_MATRIX_BT601, 6),
    CONSTANT(FPASS_MATRIX_BT2020, 9),
    CONSTANT(FPASS_TRANSFER_BT709, 1),
    CONSTANT(FPASS_TRANSFER_LINEAR, 8),
    CONSTANT(FPASS_TRANSFER_SRGB, 13),
    CONSTANT(FPASS_TRANSFER_PQ, 16),
    CONSTANT(FPASS_TRANSFER_HLG, 18),
    CONSTANT(FPASS_PRIMARIES_BT709, 1),
    CONSTANT(FPASS_PRIMARIES_BT601_625, 5),
    CONSTANT(FPASS_PRIMARIES_BT601_525, 6),
    CONSTANT(FPASS_PRIMARIES_BT2020, 9),
    CONSTANT(FPASS_RANGE_LIMITED, 1),
    CONSTANT(FPASS_RANGE_FULL, 2),
    CONSTANT(FPASS_SITING_LEFT, 1),
    CONSTANT(FPASS_SITING_CENTER, 2),
    CONSTANT(FPASS_SITING_TOP_LEFT, 3),
    CONSTANT(FPASS_SITING_TOP, 4),
    CONSTANT(FPASS_SITING_BOTTOM_LEFT, 5),
    CONSTANT(FPASS_SITING_BOTTOM, 6),
    CONSTANT(FPASS_PROGRESSIVE, 0),
    CONSTANT(FPASS_TOP_FIELD_FIRST, 1),
    CONSTANT(FPASS_BOTTOM_FIELD_FIRST, 2),
    CONSTANT(FPASS_ORIGIN_TOP, 0),
    CONSTANT(FPASS_ORIGIN_BOTTOM, 1),
    CONSTANT(FPASS_API_CPU, 0),
    CONSTANT(FPASS_API_CUDA, 1),
    CONSTANT(FPASS_API_OPENCL, 2),
    CONSTANT(FPASS_API_GL, 3),
    CONSTANT(FPASS_FIFO, 0),
    CONSTANT(FPASS_LATEST, 1),
    CONSTANT(FPASS_ACCESS_LINEAR, 0),
    CONSTANT(FPASS_ACCESS_SURFACE, 1),
    CONSTANT(FPASS_CHANNEL_HOLDABLE, 1),
    CONSTANT(FPASS_MAX_PLANES, 4),
};

static const fact layouts[] = {
    FIXED_SIZE(fpass_log, 16),
    MEMBER(fpass_log, write, 0, 8),
    MEMBER(fpass_log, user, 8, 8),
    MEMBER(fpass_format_info, struct_size, 0, 4),
    MEMBER(fpass_format_info, planes, 4, 4),
    MEMBER(fpass_format_info, name, 8, 8),
    MEMBER(fpass_format_info, sample, 16, 4),
    MEMBER(fpass_format_info, sample_bytes, 20, 4),
    MEMBER(fpass_format_info, channels, 24, 16),
    MEMBER(fpass_format_info, chroma_shift_x, 40, 4),
    MEMBER(fpass_format_info, chroma_shift_y, 44, 4),
    FIXED_SIZE(fpass_meta, 96),
    MEMBER(fpass_meta, timestamp_ns, 0, 8),
    MEMBER(fpass_meta, tag, 8, 8),
    MEMBER(fpass_meta, matrix, 16, 4),
    MEMBER(fpass_meta, range, 20, 4),
    MEMBER(fpass_meta, transfer, 24, 4),
    MEMBER(fpass_meta, primaries, 28, 4),
    MEMBER(fpass_meta, siting, 32, 4),
    MEMBER(fpass_meta, field_order, 36, 4),
    MEMBER(fpass_meta, origin, 40, 4),
    MEMBER(fpass_meta, rotation, 44, 4),
    MEMBER(fpass_meta, aspect_num, 48, 4),
    MEMBER(fpass_meta, aspect_den, 52, 4),
    MEMBER(fpass_meta, bit_depth, 56, 4),
    MEMBER(fpass_meta, reserved, 60, 36),
    FIXED_SIZE(fpass_queue, 16),
    MEMBER(fpass_queue, api, 0, 4),
    MEMBER(fpass_queue, handle, 8, 8),
    MEMBER(fpass_cpu_desc, struct_size, 0, 4),
    MEMBER(fpass_cpu_desc, log, 8, 16),
    MEMBER(fpass_gl_desc, struct_size, 0, 4),
    MEMBER(fpass_gl_desc, log, 8, 16),
    MEMBER(fpass_gl_desc, get_proc_address, 24, 8),
    MEMBER(fpass_cuda_desc, struct_size, 0, 4),
    MEMBER(fpass_cuda_desc, device, 4, 4),
    MEMBER(fpass_cuda_desc, beside, 8, 8),
    MEMBER(fpass_cuda_desc, context, 16, 8),
    MEMBER(fpass_cuda_desc, log, 24, 16),
    MEMBER(fpass_opencl_desc, struct_size, 0, 4),
    MEMBER(fpass_opencl_desc, device, 4, 4),
    MEMBER(fpass_opencl_desc, beside, 8, 8),
    MEMBER(fpass_opencl_desc, context, 16, 8),
    MEMBER(fpass_opencl_desc, device_id, 24, 8),
    MEMBER(fpass_opencl_desc, log, 32, 16),
    MEMBER(fpass_endpoint_info, struct_size, 0, 4),
    MEMBER(fpass_endpoint_info, api, 4, 4),
    MEMBER(fpass_endpoint_info, name, 8, 128),
    MEMBER(fpass_endpoint_info, uuid, 136, 16),
    MEMBER(fpass_endpoint_info, index, 152, 4),
    MEMBER(fpass_endpoint_info, max_side, 156, 4),
    MEMBER(fpass_endpoint_info, context, 160, 8),
    MEMBER(fpass_endpoint_info, device_id, 168, 8),
    MEMBER(fpass_endpoint_info, queue, 176, 16),
    MEMBER(fpass_device_info, struct_size, 0, 4),
    MEMBER(fpass_device_info, draws, 4, 4),
    MEMBER(fpass_device_info, is_gpu, 8, 4),
    MEMBER(fpass_device_info, name, 12, 128),
    MEMBER(fpass_device_info, uuid, 140, 16),
    MEMBER(fpass_channel_desc, struct_size, 0, 4),
    MEMBER(fpass_channel_desc, mode, 4, 4),
    MEMBER(fpass_channel_desc, writer, 8, 8),
    MEMBER(fpass_channel_desc, reader, 16, 8),
    MEMBER(fpass_channel_desc, format, 24, 4),
    MEMBER(fpass_channel_desc, width, 28, 4),
    MEMBER(fpass_channel_desc, height, 32, 4),
    MEMBER(fpass_channel_desc, slots, 36, 4),
    MEMBER(fpass_channel_desc, bytes, 40, 8),
    MEMBER(fpass_channel_desc, access, 48, 4),
    MEMBER(fpass_channel_desc, flags, 52, 4),
    MEMBER(fpass_channel_desc, route, 56, 8),
    MEMBER(fpass_channel_info, struct_size, 0, 4),
    MEMBER(fpass_channel_info, mode, 4, 4),
    MEMBER(fpass_channel_info, route, 8, 8),
    MEMBER(fpass_channel_info, writer, 16, 4),
    MEMBER(fpass_channel_info, reader, 20, 4),
    MEMBER(fpass_channel_info, format, 24, 4),
    MEMBER(fpass_channel_info, width, 28, 4),
    MEMBER(fpass_channel_info, height, 32, 4),
    MEMBER(fpass_channel_info, slots, 36, 4),
    MEMBER(fpass_channel_info, bytes, 40, 8),
    MEMBER(fpass_channel_info, access, 48, 4),
    MEMBER(fpass_channel_info, copies, 52, 4),
    MEMBER(fpass_counters, struct_size, 0, 4),
    MEMBER(fpass_counters, waiting, 4, 4),
    MEMBER(fpass_counters, written, 8, 8),
    MEMBER(fpass_counters, read, 16, 8),
    MEMBER(fpass_counters, dropped, 24, 8),
    MEMBER(fpass_counters, repeated, 32, 8),
    MEMBER(fpass_counters, lost, 40, 8),
    MEMBER(fpass_counters, cancelled, 48, 8),
    MEMBER(fpass_counters, revoked, 56, 8),
    MEMBER(fpass_counters, writer_wait_ns, 64, 8),
    MEMBER(fpass_counters, reader_wait_ns, 72, 8),
    MEMBER(fpass_counters, latency_last_ns, 80, 8),
    MEMBER(fpass_counters, latency_mean_ns, 88, 8),
    MEMBER(fpass_counters, latency_max_ns, 96, 8),
    FIXED_SIZE(fpass_plane, 80),
    MEMBER(fpass_plane, data, 0, 8),
    MEMBER(fpass_plane, pitch, 8, 8),
    MEMBER(fpass_plane, surface, 16, 8),
    MEMBER(fpass_plane, array, 24, 8),
    MEMBER(fpass_plane, mem, 32, 8),
    MEMBER(fpass_plane, texture, 40, 4),
    MEMBER(fpass_plane, buffer, 44, 4),
    MEMBER(fpass_plane, width, 48, 4),
    MEMBER(fpass_plane, height, 52, 4),
    MEMBER(fpass_plane, offset, 56, 8),
    MEMBER(fpass_plane, reserved, 64, 16),
    MEMBER(fpass_frame, struct_size, 0, 4),
    MEMBER(fpass_frame, format, 4, 4),
    MEMBER(fpass_frame, width, 8, 4),
    MEMBER(fpass_frame, height, 12, 4),
    MEMBER(fpass_frame, planes, 16, 4),
    MEMBER(fpass_frame, repeat, 20, 4),
    MEMBER(fpass_frame, plane, 24, 320),
    MEMBER(fpass_frame, bytes, 344, 8),
    MEMBER(fpass_frame, bytes_used, 352, 8),
    MEMBER(fpass_frame, meta, 360, 96),
    MEMBER(fpass_frame, sequence, 456, 8),
    MEMBER(fpass_frame, slot, 464, 4),
    MEMBER(fpass_frame, generation, 468, 4),
    MEMBER(fpass_frame, queue, 472, 16),
    MEMBER(fpass_frame, channel, 488, 8),
    MEMBER(fpass_frame, loan, 496, 8),
    MEMBER(fpass_memory, struct_size, 0, 4),
    MEMBER(fpass_memory, api, 4, 4),
    MEMBER(fpass_memory, width, 8, 4),
    MEMBER(fpass_memory, height, 12, 4),
    MEMBER(fpass_memory, bytes, 16, 8),
    MEMBER(fpass_memory, plane, 24, 320),
    MEMBER(fpass_memory, expect, 344, 4),
};

static void check_facts(const fact *facts, size_t count) {
    for (const fact *next = facts; next < facts + count; next++) {
        if (next->now != next->released) {
            FAIL("%s is %lld, and was released as %lld", next->name, next->now, next->released);
        }
    }
}

static void constants_keep_their_values(void **state) {
    (void)state;
    check_facts(constants, COUNT_OF(constants));
}

static void structs_keep_their_layout(void **state) {
    (void)state;
    if (sizeof(void *) != 8) {
        print_message("skipped: the layouts are those of 64-bit pointers\n");
        skip();
    }
    check_facts(layouts, COUNT_OF(layouts));
}

static void statuses_are_named_after_their_constants(void **state) {
    (void)state;
    for (size_t i = 0; i <= FPASS_CLOSED - FPASS_ERROR_FORKED; i++) {
        assert_string_equal(fpass_status_name((fpass_status)constants[i].now), constants[i].name);
    }
    assert_non_null(fpass_status_name(-1000));
}

static void the_library_has_the_headers_version(void **state) {
    (void)state;
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", FPASS_VERSION_MAJOR, FPASS_VERSION_MINOR,
             FPASS_VERSION_PATCH);
    assert_string_equal(fpass_version(), version);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_keep_their_values),
        cmocka_unit_test(structs_keep_their_layout),
        cmocka_unit_test(statuses_are_named_after_their_constants),
        cmocka_unit_test(the_library_has_the_headers_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
