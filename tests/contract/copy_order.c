/* How copies are ordered against the work around them, on any stream and context. */
#include "contract/owned.h"
#include "support/suite.h"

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

/* GL may serve a copy between a buffer and the host on the CPU: ahead of a wait on the GPU, or
 * from what it read the last time. */
static void a_host_copy_on_the_gl_side_waits_for_compute(rig *r) {
    side *host = side_require(FPASS_API_CPU, NULL);
    r->desc.format = FPASS_BUFFER;
    r->desc.bytes = 384;
    r->desc.slots = 1;
    rig_create(r);
    owned memory = owned_create(host, &r->desc, OWNED_TIGHT);
    if (gl_reads(&r->variant)) {
        for (uint32_t number = 1; number <= 4; number++) {
            side_delay(r->writer, 2000);
            rig_write(r, number);
            CHECK_OK(owned_receive(r, &memory, NULL));
            owned_check(&memory, number);
        }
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
    side *host = side_require(FPASS_API_CPU, NULL);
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

static cu_context current_context(const side *cuda) {
    cu_context context;
    CHECK_DRIVER(cuda->cu->cuCtxGetCurrent(&context));
    return context;
}

static bool with_cuda(const variant *v) {
    return (cuda_writes(v) || cuda_reads(v)) &&
           (with_gl(v) || v->writer == FPASS_API_CPU || v->reader == FPASS_API_CPU);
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
        foreign = side_require(FPASS_API_CUDA, &(side_options){.own_context = true});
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

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(a_source_may_be_overwritten_next_on_its_queue, IN_FIFO, NULL),
        SUITE_TEST(host_memory_is_done_with_on_return, IN_FIFO, with_compute),
        SUITE_TEST(a_host_copy_on_the_gl_side_waits_for_compute, IN_FIFO, gl_with_compute),
        SUITE_TEST(default_streams_order_the_work, IN_FIFO, with_cuda),
        SUITE_TEST(memory_of_another_cuda_context_is_copied, IN_FIFO | SURFACES, with_cuda),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
