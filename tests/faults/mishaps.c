/* Memory runs out, GL is lost, and kernels take long. */
#include "faults/ledger.h"

static void allow_bytes(size_t bytes) {
    CHANGE_MACHINE(machine.memory_bytes = standin_count().bytes + bytes);
}

static void creating_without_memory_leaks_nothing(rig *r) {
    ledger before = ledger_open(r);
    open_endpoints(r);
    r->desc.width = r->desc.height = 128;
    allow_bytes(150000); /* Enough for some slots. */
    CHECK_STATUS(rig_try_create(r), FPASS_ERROR_MEMORY);
    CHECK_CONTAINS(fpass_last_error(), "memory");
    standin_set_machine(NULL);
    rig_create(r);
    rig_write(r, 1);
    rig_read(r, 1);
    close_endpoints(r);
    ledger_check(r, &before);
}

static void check_the_old_size_stays(rig *r) {
    fpass_channel_info info = FPASS_INIT(fpass_channel_info);
    CHECK_OK(fpass_channel_get_info(r->channel, &info));
    CHECK(info.width == r->desc.width && info.height == r->desc.height);
    for (uint32_t seed = 1; seed <= 5; seed++) {
        rig_write(r, seed);
        rig_read(r, seed);
    }
}

static void resizing_without_memory_keeps_the_old_size(rig *r) {
    ledger before = ledger_open(r);
    open_endpoints(r);
    rig_create(r);
    allow_bytes(150000);
    fpass_frame frame;
    fpass_status status = fpass_channel_resize(r->channel, FPASS_RGBA8, 128, 128);
    bool put_off = status == FPASS_OK && r->desc.mode == FPASS_LATEST && only_gl_side(r);
    CHECK_STATUS(put_off ? rig_write_begin(r, PATIENCE, &frame) : status, FPASS_ERROR_MEMORY);
    check_the_old_size_stays(r);
    if (only_gl_side(r)) {
        gl_context_use(NULL);
        CHECK_OK(fpass_channel_resize(r->channel, FPASS_RGBA8, 128, 128));
        side_use(only_gl_side(r));
        CHECK_OK(fpass_gl_service(gl_writes(&r->variant) ? r->desc.writer : r->desc.reader));
        CHECK_STATUS(rig_write_begin(r, PATIENCE, &frame), FPASS_ERROR_MEMORY);
        check_the_old_size_stays(r);
    }
    close_endpoints(r);
    ledger_check(r, &before);
    standin_set_machine(NULL);
}

static void attaching_without_memory_for_a_resize_keeps_the_old_size(rig *r) {
    side *gl = only_gl_side(r);
    rig_create(r);
    allow_bytes(500000); /* Enough for the old size, and for no slot of the new one. */
    side_use(gl);
    CHECK_OK(fpass_gl_detach(gl->endpoint, PATIENCE));
    CHECK_OK(fpass_channel_resize(r->channel, FPASS_RGBA8, 512, 512));
    side_replace_context(gl);
    CHECK_OK(fpass_gl_attach(gl->endpoint));
    fpass_frame frame;
    CHECK_STATUS(rig_write_begin(r, PATIENCE, &frame), FPASS_ERROR_MEMORY);
    check_the_old_size_stays(r);
    standin_set_machine(NULL);
}

/* A mark tells of its failure only once, and here it is the resize that asks. */
static void a_resize_does_not_hide_a_failed_frame(rig *r) {
    standin_set_machine(NULL);
    open_endpoints(r);
    rig_create(r);
    rig_write(r, 1);
    side_use(r->reader);
    standin_plan_failure(
        &(standin_failure){.function = "cuEventQuery", .result = CU_ERROR_LAUNCH_FAILED});
    fpass_channel_resize(r->channel, FPASS_RGBA8, 3, 3);
    CHECK(standin_plan_failure(NULL) != NULL);
    fpass_frame frame;
    CHECK_STATUS(rig_read_begin(r, 0, &frame), FPASS_ERROR_DEVICE);
    close_endpoints(r);
}

static void check_lost(fpass_status status) {
    CHECK_STATUS(status, FPASS_ERROR_DEVICE);
    CHECK_CONTAINS(fpass_last_error(), "lost");
}

/* The context is replaced, as after a reset, and new objects work. */
static void start_again(rig *r) {
    close_endpoints(r);
    side *gl = only_gl_side(r);
    standin_set_machine(NULL);
    CHECK_OK(fpass_gl_detach(gl->endpoint, PATIENCE));
    side_replace_context(gl);
    CHECK_OK(fpass_gl_attach(gl->endpoint));
    open_endpoints(r);
    rig_create(r);
    rig_write(r, 1);
    rig_read(r, 1);
    close_endpoints(r);
}

static void a_lost_reader_wakes_the_writer(rig *r) {
    standin_set_machine(NULL);
    r->desc.slots = 3;
    open_endpoints(r);
    rig_create(r);
    int fd = -1;
    CHECK_OK(fpass_channel_get_fd(r->channel, &fd));
    fpass_frame reading;
    fpass_frame held[2];
    rig_write(r, 1);
    rig_await(r, 1, &reading);
    CHECK_OK(rig_write_begin(r, PATIENCE, &held[0]));
    CHECK_OK(rig_write_begin(r, PATIENCE, &held[1]));
    waiter writer;
    waiter_start(&writer, r, true);
    CHANGE_MACHINE(machine.gl_is_lost = true);
    check_lost(rig_read_end(r, &reading));
    CHECK_STATUS(waiter_finish(&writer), FPASS_ERROR_DEVICE);
    CHECK(readable_within(fd, PATIENCE));
    check_lost(rig_write_end(r, &held[0]));
    check_lost(fpass_write_cancel(r->channel, &held[1]));
    check_lost(rig_read_begin(r, FPASS_FOREVER, &reading));
    start_again(r);
}

static void a_lost_writer_wakes_the_reader(rig *r) {
    standin_set_machine(NULL);
    open_endpoints(r);
    rig_create(r);
    fpass_frame frame;
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    waiter reader;
    waiter_start(&reader, r, false);
    CHANGE_MACHINE(machine.gl_is_lost = true);
    check_lost(rig_write_end(r, &frame));
    CHECK_STATUS(waiter_finish(&reader), FPASS_ERROR_DEVICE);
    check_lost(rig_write_begin(r, FPASS_FOREVER, &frame));
    check_lost(rig_read_begin(r, FPASS_FOREVER, &frame));
    start_again(r);
}

static void a_sleeping_reader_notices_its_own_loss(rig *r) {
    standin_set_machine(NULL);
    open_endpoints(r);
    rig_create(r);
    waiter reader;
    waiter_start(&reader, r, false);
    CHANGE_MACHINE(machine.gl_is_lost = true);
    CHECK_STATUS(waiter_finish(&reader), FPASS_ERROR_DEVICE);
    start_again(r);
}

/* A reset follows a hang, so GL may never give the signal that CUDA was told to wait for. */
static void a_reset_releases_cudas_waits(rig *r) {
    standin_set_machine(NULL);
    r->desc.slots = 1;
    open_endpoints(r);
    rig_create(r);
    CHANGE_MACHINE(machine.gl_is_hung = true);
    fpass_frame frame;
    rig_write(r, 1);
    rig_await(r, 1, &frame);
    CHECK_OK(rig_read_end(r, &frame));
    if (gl_reads(&r->variant)) {
        rig_write(r, 2);
    }
    CHANGE_MACHINE(machine.gl_is_lost = true);
    check_lost((gl_reads(&r->variant) ? rig_read_begin : rig_write_begin)(r, 0, &frame));
    side_finish(gl_reads(&r->variant) ? r->writer : r->reader);
    start_again(r);
}

static void a_loss_fails_every_channel_of_the_context(rig *r) {
    standin_set_machine(NULL);
    open_endpoints(r);
    rig_create(r);
    rig second = *r;
    second.channel = NULL;
    rig_create(&second);
    CHANGE_MACHINE(machine.gl_is_lost = true);
    fpass_frame frame;
    check_lost(rig_read_begin(r, 0, &frame));
    check_lost(rig_write_begin(&second, 0, &frame));
    check_lost(rig_try_create(&second));
    start_again(r);
}

/* The stand-in counts each time that GL would have had to wait. */
static void gl_never_waits_for_a_writers_kernel(rig *r) {
    standin_set_machine(NULL);
    rig_create(r);
    rig_write(r, 1);
    rig_read(r, 1);
    standin_tally before = standin_count();
    fpass_frame frame;
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    side_delay(r->writer, 30000);
    side_fill(r->writer, &frame, 2);
    frame.meta.tag = 2;
    CHECK_OK(rig_write_end(r, &frame));
    for (frame.meta.tag = 0; frame.meta.tag != 2; os_sleep_ns(FPASS_MS(1))) {
        CHECK_OK(rig_read_begin(r, 0, &frame));
        side_check(r->reader, &frame, (uint32_t)frame.meta.tag);
        CHECK_OK(rig_read_end(r, &frame));
    }
    CHECK(standin_count().gl_waits == before.gl_waits);
}

static void gl_never_waits_for_a_readers_kernel(rig *r) {
    standin_set_machine(NULL);
    rig_create(r);
    rig_write(r, 1);
    standin_tally before = standin_count();
    fpass_frame frame;
    rig_await(r, 1, &frame);
    side_delay(r->reader, 30000);
    side_tally(r->reader, &frame, 1);
    CHECK_OK(rig_read_end(r, &frame));
    for (uint32_t seed = 2; seed < 10; seed++) {
        rig_write(r, seed);
    }
    CHECK(standin_count().gl_waits == before.gl_waits);
    CHECK(side_wrong_pixels(r->reader) == 0);
}

static void a_resize_frees_nothing_on_the_render_thread(rig *r) {
    standin_set_machine(NULL);
    rig_create(r);
    standin_tally before = standin_count();
    side_close_gate(r->writer);
    for (uint32_t size = 1; size <= 3; size++) {
        CHECK_OK(fpass_channel_resize(r->channel, FPASS_RGBA8, size, size));
        os_sleep_ns(FPASS_MS(2));
        CHECK_OK(fpass_gl_service(r->reader->endpoint));
    }
    side_open_gate(r->writer);
    CHECK(standin_count().gl_waits == before.gl_waits);
}

static void frames_allocate_and_register_nothing(rig *r) {
    standin_set_machine(NULL);
    rig_create(r);
    standin_tally before = standin_count();
    for (uint32_t seed = 1; seed <= 10; seed++) {
        rig_write(r, seed);
        rig_read(r, seed);
    }
    CHECK(standin_count().made == before.made);
}

static bool cuda_to_gl(const variant *v) {
    return cuda_writes(v) && gl_reads(v);
}

static bool gl_to_cuda(const variant *v) {
    return gl_writes(v) && cuda_reads(v);
}

static bool into_gl(const variant *v) {
    return gl_reads(v) && (cuda_writes(v) || v->writer == FPASS_API_CPU);
}

static bool out_of_gl(const variant *v) {
    return gl_writes(v) && (cuda_reads(v) || v->reader == FPASS_API_CPU);
}

int main(int argc, char **argv) {
    enum { ALL = IN_BOTH_MODES | SURFACES };
    static const suite_test tests[] = {
        SUITE_TEST(creating_without_memory_leaks_nothing, IN_FIFO, with_cuda),
        SUITE_TEST(resizing_without_memory_keeps_the_old_size, IN_BOTH_MODES, with_cuda),
        SUITE_TEST(attaching_without_memory_for_a_resize_keeps_the_old_size, IN_FIFO, cuda_with_gl),
        SUITE_TEST(a_resize_does_not_hide_a_failed_frame, IN_LATEST, cuda_to_gl),
        SUITE_TEST(a_lost_reader_wakes_the_writer, ALL, into_gl),
        SUITE_TEST(a_lost_writer_wakes_the_reader, ALL, out_of_gl),
        SUITE_TEST(a_sleeping_reader_notices_its_own_loss, IN_BOTH_MODES, into_gl),
        SUITE_TEST(a_reset_releases_cudas_waits, IN_FIFO, cuda_with_gl),
        SUITE_TEST(a_loss_fails_every_channel_of_the_context, IN_FIFO, into_gl),
        SUITE_TEST(gl_never_waits_for_a_writers_kernel, IN_LATEST | SURFACES, cuda_to_gl),
        SUITE_TEST(gl_never_waits_for_a_readers_kernel, IN_LATEST | SURFACES, gl_to_cuda),
        SUITE_TEST(a_resize_frees_nothing_on_the_render_thread, IN_LATEST | SURFACES, cuda_to_gl),
        SUITE_TEST(frames_allocate_and_register_nothing, ALL, with_cuda),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
