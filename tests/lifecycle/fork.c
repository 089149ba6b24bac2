/* A forked child cannot use its parent's objects, and cannot harm them. */
#include "lifecycle/parts.h"
#include "lifecycle/traffic.h"

#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
#define CHILD_MAY_START_THREADS false
#else
#define CHILD_MAY_START_THREADS true
#endif

/* cmocka would go on to the next test in the child, so the child exits with the failing line. */
#define CHILD_EXPECTS(call, expected) ((call) == (expected) ? (void)0 : _exit(__LINE__))
#define CHILD_IS_REFUSED(call) CHILD_EXPECTS(call, FPASS_ERROR_FORKED)

static void try_the_parents_objects(rig *r, const fpass_frame *held) {
    fpass_frame frame = FPASS_INIT(fpass_frame);
    fpass_channel *channel = NULL;
    int fd = -1;
    CHILD_IS_REFUSED(fpass_write_begin(r->channel, r->writer->queue, FPASS_FOREVER, &frame));
    CHILD_IS_REFUSED(fpass_read_begin(r->channel, r->reader->queue, FPASS_FOREVER, &frame));
    CHILD_IS_REFUSED(fpass_write_end(r->channel, held));
    CHILD_IS_REFUSED(fpass_write_cancel(r->channel, held));
    CHILD_IS_REFUSED(fpass_frame_revoke(r->channel, NULL, NULL));
    CHILD_IS_REFUSED(fpass_channel_resize(r->channel, FPASS_R8, 1, 1));
    CHILD_IS_REFUSED(fpass_channel_get_fd(r->channel, &fd));
    CHILD_IS_REFUSED(fpass_channel_get_counters(r->channel, &FPASS_INIT(fpass_counters)));
    CHILD_IS_REFUSED(fpass_channel_close(r->channel));
    CHILD_IS_REFUSED(fpass_channel_create(&r->desc, &channel));
    if (gl_reads(&r->variant)) {
        CHILD_IS_REFUSED(fpass_gl_service(r->reader->endpoint));
        CHILD_IS_REFUSED(fpass_gl_detach(r->reader->endpoint, FPASS_FOREVER));
    }
    if (cuda_writes(&r->variant)) {
        CHILD_IS_REFUSED(fpass_cuda_push(r->writer->endpoint));
    }
    /* As a language's finalisers would. */
    fpass_channel_destroy(&r->channel);
    fpass_endpoint_destroy(&r->writer->endpoint);
    fpass_endpoint_destroy(&r->reader->endpoint);
}

static void use_a_channel_of_its_own(void) {
    fpass_channel_desc desc = FPASS_INIT(fpass_channel_desc, .width = 1, .height = 1);
    fpass_channel *channel = NULL;
    uint32_t pixel = 0x01020304;
    fpass_memory memory = FPASS_INIT(fpass_memory, .plane[0].data = &pixel);
    CHILD_EXPECTS(fpass_cpu_open(NULL, &desc.writer), FPASS_OK);
    desc.reader = desc.writer;
    CHILD_EXPECTS(fpass_channel_create(&desc, &channel), FPASS_OK);
    CHILD_EXPECTS(fpass_send(channel, FPASS_NO_QUEUE, 0, &memory, NULL), FPASS_OK);
    pixel = 0;
    CHILD_EXPECTS(fpass_receive(channel, FPASS_NO_QUEUE, 0, &memory, NULL), FPASS_OK);
    CHILD_EXPECTS(pixel, 0x01020304);
    fpass_channel_destroy(&channel);
    fpass_endpoint_destroy(&desc.writer);
}

static void run_child(rig *r, const fpass_frame *held, bool makes_its_own) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(PATIENCE / FPASS_MS(1000));
        try_the_parents_objects(r, held);
        if (makes_its_own) {
            use_a_channel_of_its_own();
        }
        _exit(0);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    if (status != 0) {
        FAIL("the child failed at line %d, or by signal %d", WEXITSTATUS(status), WTERMSIG(status));
    }
}

static void the_parent_goes_on_after_a_fork(rig *r) {
    rig_create(r);
    int fd = -1;
    CHECK_OK(fpass_channel_get_fd(r->channel, &fd));
    fpass_frame held = FPASS_INIT(fpass_frame);
    CHECK_OK(rig_write_begin(r, PATIENCE, &held));
    /* A sanitizer's allocator may be locked by a thread that the child does not have. */
#ifdef __SANITIZE_ADDRESS__
    os_sleep_ns(MOMENT);
#endif
    run_child(r, &held, CHILD_MAY_START_THREADS);
    CHECK(!readable_within(fd, 0));
    side_fill(r->writer, &held, 1);
    held.meta.tag = 1;
    CHECK_OK(rig_write_end(r, &held));
    CHECK(readable_within(fd, PATIENCE));
    rig_read(r, 1);
}

/* The child may inherit a lock that the writer held. */
static void a_fork_interrupts_a_busy_writer(rig *r) {
    rig_create(r);
    fpass_frame ended = FPASS_INIT(fpass_frame);
    CHECK_OK(rig_write_begin(r, PATIENCE, &ended));
    CHECK_OK(fpass_write_cancel(r->channel, &ended));
    traffic flow = {.rig = r};
    traffic_start_writer(&flow);
    for (uint32_t i = 0; i < scaled(2, 10); i++) {
        traffic_read_past(&flow, flow.last_read);
        run_child(r, &ended, false);
    }
    traffic_finish_writer(&flow);
}

const suite_test fork_tests[] = {
    SUITE_TEST(the_parent_goes_on_after_a_fork, IN_FIFO, NULL),
    SUITE_TEST(a_fork_interrupts_a_busy_writer, IN_LATEST, NULL),
    {0},
};
