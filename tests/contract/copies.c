/* fpass_send and fpass_receive. */
#include "contract/owned.h"
#include "support/suite.h"

static side *open_side(fpass_api api, bool own_context) {
    const char *why;
    side *opened = side_open(api, &(side_options){.own_context = own_context}, &why);
    CHECK(opened);
    return opened;
}

static void send_from(rig *r, side *owner, owned_layout layout) {
    uint32_t seed = rng_next(&r->random);
    owned source = owned_create(owner, &r->desc, layout);
    side_fill(owner, &source.view, seed);
    CHECK_OK(owned_send(r, &source, &(fpass_meta){.tag = seed}));
    side_fill(owner, &source.view, ~seed);
    rig_read(r, seed);
    owned_destroy(&source);
}

static void receive_into(rig *r, side *owner, owned_layout layout) {
    uint32_t seed = rng_next(&r->random);
    owned target = owned_create(owner, &r->desc, layout);
    fpass_frame received = FPASS_INIT(fpass_frame);
    rig_write(r, seed);
    CHECK_OK(owned_receive(r, &target, &received));
    assert_int_equal(received.meta.tag, seed);
    assert_int_equal(received.format, r->desc.format);
    assert_int_equal(received.width, r->desc.width);
    assert_int_equal(received.loan, 0);
    CHECK(!received.plane[0].data && !received.plane[0].mem && !received.plane[0].texture);
    owned_check(&target, seed);
    owned_destroy(&target);
}

typedef void copy_check(rig *r, side *owner, owned_layout layout);

static void in_each_layout(rig *r, copy_check *check, side *owner) {
    for (owned_layout layout = 0; layout < OWNED_LAYOUTS; layout++) {
        if (layout != OWNED_IMAGE || side_has_images(owner, r->desc.format)) {
            check(r, owner, layout);
        }
    }
}

static void copy_every_kind_of_memory(rig *r) {
    side *host = open_side(FPASS_API_CPU, false);
    rig_create(r);
    in_each_layout(r, send_from, host);
    in_each_layout(r, receive_into, host);
    if (r->writer->api != FPASS_API_CPU) {
        in_each_layout(r, send_from, r->writer);
    }
    if (r->reader->api != FPASS_API_CPU) {
        in_each_layout(r, receive_into, r->reader);
    }
    side_close(&host);
}

static void images_are_copied_exactly(rig *r) {
    copy_every_kind_of_memory(r);
}

static void buffers_are_copied_exactly(rig *r) {
    r->desc.format = FPASS_BUFFER;
    r->desc.width = r->desc.height = 0;
    r->desc.bytes = 5003;
    copy_every_kind_of_memory(r);
}

/* A copy involves one side and the route, so pairs of two devices add nothing on `staged`. */
static bool one_pair_for_each_side_and_route(const variant *v) {
    return !on_staged(v) || v->writer == FPASS_API_CPU || v->reader == FPASS_API_CPU;
}

static void every_format_is_copied_exactly(rig *r) {
    r->desc.slots = 1;
    for (r->desc.format = 0; r->desc.format < FPASS_BUFFER; r->desc.format++) {
        r->desc.width = rng_between(&r->random, 1, 40) * 2 + 1;
        r->desc.height = rng_between(&r->random, 2, 7);
        if (rig_expected_status(r) == FPASS_OK) {
            copy_every_kind_of_memory(r);
        }
    }
}

static void odd_widths_are_copied_exactly(rig *r) {
    static const uint32_t widths[] = {1, 3, 501, 1919};
    r->desc.slots = 1;
    r->desc.height = 3;
    for (size_t i = 0; i < 2 * COUNT_OF(widths); i++) {
        r->desc.format = i % 2 ? FPASS_NV12 : FPASS_R8;
        r->desc.width = widths[i / 2];
        copy_every_kind_of_memory(r);
    }
}

static void part_of_a_buffer_is_copied(rig *r) {
    r->desc.format = FPASS_BUFFER;
    r->desc.width = r->desc.height = 0;
    r->desc.bytes = 4096;
    rig_create(r);
    owned source = owned_create(r->writer, &r->desc, OWNED_PADDED);
    owned target = owned_create(r->reader, &r->desc, OWNED_PADDED);
    side_fill(r->writer, &source.view, 1);
    source.memory.bytes = r->desc.bytes + 1;
    CHECK_STATUS(owned_send(r, &source, NULL), FPASS_ERROR_INVALID);
    source.memory.bytes = 1001;
    CHECK_OK(owned_send(r, &source, NULL));

    fpass_frame received = FPASS_INIT(fpass_frame);
    target.memory.bytes = 1000;
    CHECK_STATUS(owned_receive(r, &target, &received), FPASS_ERROR_INVALID);
    target.memory.bytes = 2000;
    CHECK_OK(owned_receive(r, &target, &received));
    assert_int_equal(received.bytes_used, 1001);
    target.view.bytes_used = 1001;
    owned_check(&target, 1);
    owned_destroy(&source);
    owned_destroy(&target);
}

static void a_source_may_be_overwritten_next_on_its_queue(rig *r) {
    rig_create(r);
    owned source = owned_create(r->writer, &r->desc, OWNED_TIGHT);
    side_delay(r->writer, 2000);
    for (uint32_t number = 1; number <= 3; number++) {
        side_fill(r->writer, &source.view, number);
        CHECK_OK(owned_send(r, &source, &(fpass_meta){.tag = number}));
    }
    side_fill(r->writer, &source.view, 99);
    for (uint32_t number = 1; number <= 3; number++) {
        rig_read(r, number);
    }
    owned_destroy(&source);
}

static bool gl_with_compute(const variant *v) {
    return with_gl(v) && (compute_writes(v) || compute_reads(v));
}

/* GL may serve a copy between a buffer and the host on the CPU, ahead of a wait on the GPU. */
static void a_host_copy_on_the_gl_side_waits_for_compute(rig *r) {
    side *host = open_side(FPASS_API_CPU, false);
    r->desc.format = FPASS_BUFFER;
    r->desc.bytes = 4096;
    r->desc.slots = 1;
    rig_create(r);
    owned memory = owned_create(host, &r->desc, OWNED_TIGHT);
    if (gl_reads(&r->variant)) {
        side_delay(r->writer, 5000);
        rig_write(r, 1);
        CHECK_OK(owned_receive(r, &memory, NULL));
        owned_check(&memory, 1);
    } else {
        owned target = owned_create(r->reader, &r->desc, OWNED_TIGHT);
        side_fill(host, &memory.view, 2);
        rig_write(r, 1);
        side_delay(r->reader, 5000);
        CHECK_OK(owned_receive(r, &target, NULL));
        CHECK_OK(owned_send(r, &memory, &(fpass_meta){.tag = 2}));
        owned_check(&target, 1);
        rig_read(r, 2);
        owned_destroy(&target);
    }
    owned_destroy(&memory);
    side_close(&host);
}

static bool with_compute(const variant *v) {
    return compute_writes(v) || compute_reads(v);
}

/* CUDA's copies wait for pageable memory by themselves, and not for pinned memory. */
static void host_memory_is_done_with_on_return(rig *r) {
    side *device = compute_writes(&r->variant) ? r->writer : r->reader;
    side *host = open_side(FPASS_API_CPU, false);
    owned memory = owned_create(host, &r->desc, OWNED_TIGHT);
    void *bytes = memory.view.plane[0].data;
    rig_create(r);
    if (device->api == FPASS_API_CUDA) {
        side_push(device);
        CHECK_DRIVER(device->cu->cuMemHostRegister(bytes, memory.allocations[0].bytes_used,
                                                   CU_REGISTER_PORTABLE));
    }
    side_fill(host, &memory.view, 1);
    side_delay(r->writer, 2000);
    CHECK_OK(owned_send(r, &memory, NULL));
    side_fill(host, &memory.view, 2);
    side_delay(r->reader, 2000);
    CHECK_OK(owned_receive(r, &memory, NULL));
    owned_check(&memory, 1);
    if (device->api == FPASS_API_CUDA) {
        CHECK_DRIVER(device->cu->cuMemHostUnregister(bytes));
        side_pop(device);
    }
    owned_destroy(&memory);
    side_close(&host);
}

/* A refused send publishes nothing, and a refused receive leaves the frame where it was. */
static void check_refused(rig *r, const owned *source, const owned *target, const char *cause) {
    CHECK_STATUS(owned_send(r, source, NULL), FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), cause);
    rig_write(r, 7);
    CHECK_STATUS(owned_receive(r, target, NULL), FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), cause);
    fpass_frame frame;
    CHECK_OK(rig_read_begin(r, PATIENCE, &frame));
    assert_int_equal(frame.repeat, 0);
    side_check(r->reader, &frame, 7);
    CHECK_OK(rig_read_end(r, &frame));
}

static void memory_that_is_described_wrongly_is_refused(rig *r) {
    rig_create(r);
    owned source = owned_create(r->writer, &r->desc, OWNED_TIGHT), bad_source = source;
    owned target = owned_create(r->reader, &r->desc, OWNED_TIGHT), bad_target = target;

    bad_source.memory.plane[0].pitch = bad_target.memory.plane[0].pitch = r->desc.width * 4 - 1;
    check_refused(r, &bad_source, &bad_target, "pitch");
    bad_source.memory.plane[0].pitch = bad_target.memory.plane[0].pitch = SIZE_MAX - 147;
    check_refused(r, &bad_source, &bad_target, "");

    bad_source = source, bad_target = target;
    bad_source.memory.width = bad_target.memory.width = 38;
    bad_source.memory.height = bad_target.memory.height = r->desc.height;
    check_refused(r, &bad_source, &bad_target, "38");

    bad_source = source, bad_target = target;
    bad_source.memory.plane[0] = bad_target.memory.plane[0] = (fpass_plane){0};
    check_refused(r, &bad_source, &bad_target, "");

    bad_source = source, bad_target = target;
    bad_source.memory.api = r->writer->api == FPASS_API_GL ? FPASS_API_CUDA : FPASS_API_GL;
    bad_target.memory.api = r->reader->api == FPASS_API_GL ? FPASS_API_CUDA : FPASS_API_GL;
    check_refused(r, &bad_source, &bad_target, "");
    owned_destroy(&source);
    owned_destroy(&target);
}

static bool between_devices(const variant *v) {
    return v->writer != FPASS_API_CPU && v->reader != FPASS_API_CPU;
}

static void device_memory_that_is_too_small_is_refused(rig *r) {
    rig_create(r);
    fpass_channel_desc smaller = r->desc;
    smaller.height /= 2;
    for (owned_layout layout = OWNED_PADDED; layout <= OWNED_IMAGE; layout++) {
        owned source = owned_create(r->writer, &smaller, layout);
        owned target = owned_create(r->reader, &smaller, layout);
        check_refused(r, &source, &target, "");
        owned_destroy(&source);
        owned_destroy(&target);
    }
}

static cu_context current_context(const side *cuda) {
    cu_context context;
    CHECK_DRIVER(cuda->cu->cuCtxGetCurrent(&context));
    return context;
}

static bool with_cuda(const variant *v) {
    return (cuda_writes(v) || cuda_reads(v)) && (with_gl(v) || one_pair_for_each_side_and_route(v));
}

static void copy_behind_a_delay(rig *r, side *owner) {
    for (owned_layout layout = 0; layout < OWNED_LAYOUTS; layout++) {
        owned memory = owned_create(owner, &r->desc, layout);
        side_delay(owner, 2000);
        side_fill(owner, &memory.view, 1);
        if (cuda_writes(&r->variant)) {
            CHECK_OK(owned_send(r, &memory, &(fpass_meta){.tag = 1}));
            side_fill(owner, &memory.view, 2);
            rig_read(r, 1);
        } else {
            rig_write(r, 2);
            CHECK_OK(owned_receive(r, &memory, NULL));
            owned_check(&memory, 2);
        }
        owned_destroy(&memory);
    }
}

/* As FFmpeg has one. The process keeps it, since a context takes long to make. */
static side *foreign_context(void) {
    static side *foreign;
    if (!foreign) {
        foreign = open_side(FPASS_API_CUDA, true);
    }
    return foreign;
}

static void memory_of_another_cuda_context_is_copied(rig *r) {
    side *foreign = foreign_context();
    fpass_queue own_stream = foreign->queue;
    rig_create(r);
    copy_behind_a_delay(r, foreign);
    assert_null(current_context(foreign));

    side_push(foreign);
    foreign->queue = fpass_cuda_stream(NULL);
    copy_behind_a_delay(r, foreign);
    foreign->queue = own_stream;
    assert_ptr_equal(current_context(foreign), foreign->context);
    side_pop(foreign);
}

static void default_streams_order_the_work(rig *r) {
    side *cuda = cuda_writes(&r->variant) ? r->writer : r->reader;
    const fpass_queue queues[] = {fpass_cuda_stream(NULL), fpass_cuda_stream(CU_LEGACY_STREAM),
                                  fpass_cuda_stream(CU_PER_THREAD_STREAM), cuda->queue};
    rig_create(r);
    for (uint32_t i = 0; i < COUNT_OF(queues); i++) {
        cuda->queue = queues[i];
        side_delay(cuda, 2000);
        rig_write(r, 10 + i);
        rig_read(r, 10 + i);
        copy_behind_a_delay(r, cuda);
        assert_null(current_context(cuda));
    }
}

static bool gl_writes_to_another_api(const variant *v) {
    return gl_writes(v) && !gl_reads(v);
}

static void a_texture_of_5000_by_5000_is_sent(rig *r) {
    r->desc.width = r->desc.height = 5000;
    r->desc.format = FPASS_R8;
    r->desc.slots = 1;
    if (gpu_required()) {
        r->desc.format = FPASS_RGBA8; /* Too slow to draw in software. */
    }
    rig_create(r);
    send_from(r, r->writer, OWNED_IMAGE);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(images_are_copied_exactly, IN_BOTH_MODES | SURFACES, NULL),
        SUITE_TEST(buffers_are_copied_exactly, IN_BOTH_MODES, NULL),
        SUITE_TEST(part_of_a_buffer_is_copied, IN_FIFO, NULL),
        SUITE_TEST(a_source_may_be_overwritten_next_on_its_queue, IN_FIFO, NULL),
        SUITE_TEST(host_memory_is_done_with_on_return, IN_FIFO, with_compute),
        SUITE_TEST(a_host_copy_on_the_gl_side_waits_for_compute, IN_FIFO, gl_with_compute),
        SUITE_TEST(memory_that_is_described_wrongly_is_refused, IN_BOTH_MODES, NULL),
        SUITE_TEST(device_memory_that_is_too_small_is_refused, IN_FIFO, between_devices),
        SUITE_TEST(default_streams_order_the_work, IN_FIFO, with_cuda),
        SUITE_TEST(every_format_is_copied_exactly, IN_FIFO | SURFACES,
                   one_pair_for_each_side_and_route),
        SUITE_TEST(odd_widths_are_copied_exactly, IN_FIFO, one_pair_for_each_side_and_route),
        SUITE_TEST(a_texture_of_5000_by_5000_is_sent, IN_FIFO, gl_writes_to_another_api),
        SUITE_TEST(memory_of_another_cuda_context_is_copied, IN_FIFO | SURFACES, with_cuda),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
