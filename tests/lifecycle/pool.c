/* Nothing belongs to a thread: writers come from pools, and may die holding a frame. */
#include "lifecycle/parts.h"
#include "lifecycle/traffic.h"

#include <string.h>

/* A side serves one thread at a time, so workers take turns to queue their work. Their calls
 * to the library overlap, except on a GL side, whose context they pass around. */
static pthread_mutex_t writer_side = PTHREAD_MUTEX_INITIALIZER;

static void take_writer(rig *r, bool needed) {
    if (needed) {
        pthread_mutex_lock(&writer_side);
        side_use(r->writer);
    }
}

static void release_writer(bool needed) {
    if (needed) {
        gl_context_use(NULL);
        pthread_mutex_unlock(&writer_side);
    }
}

static void begin_and_fill(rig *r, fpass_queue queue, uint32_t delay_us, fpass_frame *frame) {
    bool gl = gl_writes(&r->variant);
    uint64_t deadline = os_deadline(PATIENCE);
    fpass_status status = FPASS_AGAIN;
    while (status == FPASS_AGAIN && os_now_ns() < deadline) {
        take_writer(r, gl);
        status = fpass_write_begin(r->channel, queue, gl ? 0 : PATIENCE, frame);
        release_writer(gl);
        os_sleep_ns(status == FPASS_AGAIN ? 200000 : 0);
    }
    CHECK_OK(status);
    take_writer(r, true);
    fpass_queue own = r->writer->queue;
    r->writer->queue = queue;
    side_delay(r->writer, delay_us);
    side_fill(r->writer, frame, (uint32_t)frame->sequence);
    r->writer->queue = own;
    release_writer(true);
}

static void publish(traffic *flow, const fpass_frame *frame) {
    take_writer(flow->rig, gl_writes(&flow->rig->variant));
    CHECK_OK(fpass_write_end(frame->channel, frame));
    release_writer(gl_writes(&flow->rig->variant));
    flow->written++;
}

typedef struct worker {
    traffic *flow;
    atomic_uint *running;
    rng random;
    uint32_t frames;
    bool dies_with_a_frame;
    fpass_frame frame;
    pthread_t thread;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    rig *r = self->flow->rig;
    fpass_queue queue = queue_create(r->writer);
    for (uint32_t i = 1; i <= self->frames; i++) {
        self->frame = FPASS_INIT(fpass_frame);
        begin_and_fill(r, queue, rng_between(&self->random, 1, 300), &self->frame);
        if (i < self->frames || !self->dies_with_a_frame) {
            publish(self->flow, &self->frame);
        }
    }
    queue_destroy(r->writer, queue);
    --*self->running;
    return NULL;
}

static void run_workers(traffic *flow, worker *workers, uint32_t count) {
    static atomic_uint running;
    running = count;
    gl_context_use(NULL);
    for (uint32_t i = 0; i < count; i++) {
        workers[i].flow = flow;
        workers[i].running = &running;
        workers[i].random.state = rng_next(&flow->rig->random);
        workers[i].thread = thread_start(work, &workers[i]);
    }
    while (running > 0) {
        traffic_read(flow, 300000);
    }
    for (uint32_t i = 0; i < count; i++) {
        thread_join(workers[i].thread);
    }
}

static void close_and_drain(traffic *flow) {
    CHECK_OK(fpass_channel_close(flow->rig->channel));
    traffic_drain(flow);
    traffic_check_counters(flow);
}

static void a_pool_feeds_one_reader(rig *r) {
    rig_create(r);
    traffic flow = {.rig = r};
    worker workers[6]; /* More than there are slots. */
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (worker){.frames = scaled(4, 100)};
    }
    run_workers(&flow, workers, COUNT_OF(workers));
    close_and_drain(&flow);
    CHECK(flow.written == COUNT_OF(workers) * workers[0].frames && flow.last_read == flow.written);
}

static uint32_t revoke_orphans(rig *r, side *holder) {
    uint32_t count = UINT32_MAX;
    side_use(holder);
    CHECK_OK(fpass_frame_revoke(r->channel, NULL, &count));
    return count;
}

static void writer_threads_come_and_go(rig *r) {
    rig_create(r);
    traffic flow = {.rig = r};
    uint64_t orphans = 0;
    for (uint32_t wave = 0; wave < scaled(8, 500); wave++) {
        worker workers[] = {{.frames = 1, .dies_with_a_frame = wave % 2},
                            {.frames = 1, .dies_with_a_frame = wave % 3 == 0}};
        run_workers(&flow, workers, COUNT_OF(workers));
        uint32_t held = workers[0].dies_with_a_frame + workers[1].dies_with_a_frame;
        CHECK(revoke_orphans(r, r->writer) == held);
        for (size_t i = 0; i < COUNT_OF(workers); i++) {
            CHECK_STATUS(fpass_write_end(r->channel, &workers[i].frame), FPASS_ERROR_STALE);
        }
        orphans += held;
    }
    close_and_drain(&flow);
    CHECK(rig_counters(r).revoked == orphans && flow.read > 0);
}

/* One step in a frame's life, on a thread that exits after it. */
typedef struct errand {
    rig *rig;
    fpass_frame frame;
} errand;

static void *begin_writing(void *argument) {
    errand *self = argument;
    CHECK_OK(rig_write_begin(self->rig, PATIENCE, &self->frame));
    side_fill(self->rig->writer, &self->frame, (uint32_t)self->frame.sequence);
    self->frame.meta.tag = self->frame.sequence;
    gl_context_use(NULL);
    return NULL;
}

static void *end_writing(void *argument) {
    errand *self = argument;
    CHECK_OK(rig_write_end(self->rig, &self->frame));
    gl_context_use(NULL);
    return NULL;
}

static void *begin_reading(void *argument) {
    errand *self = argument;
    CHECK_OK(rig_read_begin(self->rig, PATIENCE, &self->frame));
    gl_context_use(NULL);
    return NULL;
}

static void *end_reading(void *argument) {
    errand *self = argument;
    side_check(self->rig->reader, &self->frame, (uint32_t)self->frame.sequence);
    CHECK_OK(rig_read_end(self->rig, &self->frame));
    gl_context_use(NULL);
    return NULL;
}

static void run_errand(void *(*step)(void *), errand *self) {
    gl_context_use(NULL);
    thread_run(step, self);
}

static void each_call_comes_from_a_new_thread(rig *r) {
    rig_create(r);
    for (uint64_t sequence = 1; sequence <= 3; sequence++) {
        errand step = {r, FPASS_INIT(fpass_frame)};
        run_errand(begin_writing, &step);
        run_errand(end_writing, &step);
        run_errand(begin_reading, &step);
        CHECK(step.frame.sequence == sequence);
        run_errand(end_reading, &step);
    }
}

static void *end_on_another_thread(void *frame) {
    CHECK_OK(fpass_write_end(((fpass_frame *)frame)->channel, frame));
    return NULL;
}

static void the_per_thread_stream_is_that_of_the_beginner(rig *r) {
    rig_create(r);
    fpass_queue own = r->writer->queue;
    fpass_frame frame = FPASS_INIT(fpass_frame);
    r->writer->queue = fpass_cuda_stream(CU_PER_THREAD_STREAM);
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    side_delay(r->writer, 20000);
    side_fill(r->writer, &frame, 7);
    r->writer->queue = own;
    frame.meta.tag = 7;
    thread_run(end_on_another_thread, &frame);
    rig_read(r, 7);
}

static void only_a_dead_threads_frames_are_revoked(rig *r) {
    rig_create(r);
    errand dead = {r, FPASS_INIT(fpass_frame)};
    errand living = dead;
    run_errand(begin_writing, &dead);
    begin_writing(&living);
    CHECK(revoke_orphans(r, r->writer) == 1);
    CHECK(revoke_orphans(r, r->writer) == 0);
    CHECK_STATUS(rig_write_end(r, &dead.frame), FPASS_ERROR_STALE);
    end_writing(&living);
    rig_read(r, 2);
}

static void a_dead_readers_slots_come_back(rig *r) {
    rig_create(r);
    for (uint32_t seed = 1; seed <= 6; seed++) { /* More than there are slots. */
        rig_write(r, seed);
        errand dead = {r, FPASS_INIT(fpass_frame)};
        run_errand(begin_reading, &dead);
        CHECK(dead.frame.meta.tag == seed);
        CHECK(revoke_orphans(r, r->reader) == 1);
        CHECK_STATUS(rig_read_end(r, &dead.frame), FPASS_ERROR_STALE);
    }
    rig_write(r, 7);
    rig_read(r, 7);
}

static void a_revoked_slot_rests_until_its_work_ends(rig *r) {
    r->desc.slots = 1;
    rig_create(r);
    fpass_queue idle = queue_create(r->writer);
    fpass_frame frame = FPASS_INIT(fpass_frame);
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    stall_start(r->writer);
    side_fill(r->writer, &frame, 1);
    CHECK_OK(fpass_frame_revoke(r->channel, &frame, NULL));
    fpass_status early = fpass_write_begin(r->channel, idle, MOMENT, &frame);
    stall_end();
    CHECK_STATUS(early, FPASS_AGAIN);
    queue_destroy(r->writer, idle);
    rig_write(r, 2);
    rig_read(r, 2);
}

static void revoking_lets_the_frames_behind_through(rig *r) {
    rig_create(r);
    errand dead = {r, FPASS_INIT(fpass_frame)};
    run_errand(begin_writing, &dead);
    rig_write(r, 2);
    waiter reader;
    waiter_start(&reader, r, false);
    CHECK(revoke_orphans(r, r->writer) == 1);
    CHECK_OK(waiter_finish(&reader));
}

/* An OpenCL side fills images through one scratch buffer, which serves one queue at a time. */
/* Busy streams share 8 hardware queues. An unmap needs one that is free, and the gate takes one. */
static void gl_picks_up_a_frame_beside_many_busy_streams(rig *r) {
    const cuda_driver *cu = r->writer->cu;
    fpass_queue own = r->writer->queue;
    fpass_queue busy[40];
    size_t count = strcmp(r->variant.route, "mapped") == 0 ? 6 : COUNT_OF(busy);
    for (size_t i = 0; i < count; i++) {
        busy[i] = queue_create(r->writer);
    }
    rig_create(r);
    rig_write(r, 1);
    rig_read(r, 1);
    rig_write(r, 2);
    side_finish(r->writer);
    stall_start(r->writer);
    cu_event gate = NULL;
    side_push(r->writer);
    CHECK_DRIVER(cu->cuEventCreate(&gate, CU_EVENT_UNTIMED));
    CHECK_DRIVER(cu->cuEventRecord(gate, own.handle));
    for (size_t i = 0; i < count; i++) {
        CHECK_DRIVER(cu->cuStreamWaitEvent(busy[i].handle, gate, 0));
        r->writer->queue = busy[i];
        side_delay(r->writer, 1);
    }
    side_pop(r->writer);
    r->writer->queue = own;
    rig_read(r, 2);
    stall_end();
    cu->cuEventDestroy(gate);
    for (size_t i = 0; i < count; i++) {
        queue_destroy(r->writer, busy[i]);
    }
}

static bool fills_on_many_queues(const variant *v) {
    return v->writer != FPASS_API_OPENCL || v->access == FPASS_ACCESS_LINEAR;
}

const suite_test pool_tests[] = {
    SUITE_TEST(a_pool_feeds_one_reader, EVERY_WAY, fills_on_many_queues),
    SUITE_TEST(gl_picks_up_a_frame_beside_many_busy_streams, IN_LATEST, cuda_writes_to_gl),
    SUITE_TEST(writer_threads_come_and_go, IN_BOTH_MODES, NULL),
    SUITE_TEST(each_call_comes_from_a_new_thread, IN_BOTH_MODES, NULL),
    SUITE_TEST(the_per_thread_stream_is_that_of_the_beginner, IN_BOTH_MODES, cuda_writes),
    SUITE_TEST(only_a_dead_threads_frames_are_revoked, IN_BOTH_MODES, NULL),
    SUITE_TEST(a_dead_readers_slots_come_back, IN_BOTH_MODES, NULL),
    SUITE_TEST(a_revoked_slot_rests_until_its_work_ends, IN_FIFO, compute_writes),
    SUITE_TEST(revoking_lets_the_frames_behind_through, IN_FIFO, NULL),
    {0},
};
