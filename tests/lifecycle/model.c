/* Threads take turns to make random calls on a channel between two CPU endpoints.
 * A model, written from the headers alone, predicts each result. */
#include "lifecycle/threads.h"
#include "support/pattern.h"
#include "support/suite.h"

enum { CHANNELS = 40, CREWS = 3, THREADS = 4, TURNS = 60, MAX_FRAMES = 1024 };

typedef enum stage { GONE, WRITING, SENT, READING, READ } stage;

typedef struct entry {
    stage stage;
    uint32_t crew; /* Of the thread that holds it. Earlier crews have exited. */
    uint32_t resizes;
    fpass_frame written, read;
} entry;

typedef struct model {
    pthread_mutex_t turn;
    rng random;
    fpass_channel *channel;
    fpass_channel_desc desc;
    int fd;
    uint32_t crew, resizes;
    bool closed;
    entry frames[MAX_FRAMES]; /* By sequence number. */
    uint64_t begun, last_read;
    fpass_counters counters;
    fpass_frame ended; /* A handle whose loan is over. */
    bool ended_was_read;
} model;

static entry *pick(model *m, stage wanted) {
    entry *choice = NULL;
    uint32_t seen = 0;
    for (uint64_t i = 1; i <= m->begun; i++) {
        if (m->frames[i].stage == wanted && rng_between(&m->random, 0, seen++) == 0) {
            choice = &m->frames[i];
        }
    }
    return choice;
}

/* The frame that the reader would get now, repeats aside. */
static entry *deliverable(model *m) {
    entry *newest = NULL;
    for (uint64_t i = m->last_read + 1; i <= m->begun; i++) {
        entry *frame = &m->frames[i];
        if (m->desc.mode == FPASS_FIFO && frame->stage == SENT) {
            return frame;
        }
        if (m->desc.mode == FPASS_FIFO && frame->stage == WRITING && !m->closed) {
            return NULL; /* It keeps its place in the order. */
        }
        newest = frame->stage == SENT ? frame : newest;
    }
    return newest;
}

/* The slots that no writer may have. A resize frees a channel to count only the new size's. */
static uint32_t slots_taken(model *m, bool of_any_size) {
    const entry *newest = deliverable(m);
    uint32_t taken = 0;
    for (uint64_t i = 1; i <= m->begun; i++) {
        const entry *frame = &m->frames[i];
        bool kept = m->desc.mode == FPASS_FIFO
                        ? frame->stage == SENT
                        : frame == newest || (i == m->last_read && frame->stage == READ &&
                                              (of_any_size || !newest));
        taken += (kept || frame->stage == WRITING || frame->stage == READING) &&
                 (of_any_size || frame->resizes == m->resizes);
    }
    return taken;
}

static void check_pixels(const fpass_frame *frame) {
    for (uint32_t i = 0; i < pattern_planes(frame); i++) {
        plane_shape shape = pattern_shape(frame, i);
        const char *difference = pattern_difference(&shape, (uint32_t)frame->sequence,
                                                    frame->plane[i].data, frame->plane[i].pitch);
        if (difference) {
            FAIL("frame %u: %s", (unsigned)frame->sequence, difference);
        }
    }
}

static void begin_write(model *m) {
    bool has_room = slots_taken(m, true) < m->desc.slots;
    fpass_frame frame = FPASS_INIT(fpass_frame);
    fpass_status status =
        fpass_write_begin(m->channel, FPASS_NO_QUEUE, has_room ? PATIENCE : 0, &frame);
    if (m->closed) {
        CHECK_STATUS(status, FPASS_CLOSED);
    } else if (slots_taken(m, false) >= m->desc.slots) {
        CHECK_STATUS(status, FPASS_AGAIN);
    } else if (has_room || status != FPASS_AGAIN) {
        CHECK_OK(status);
        CHECK(frame.sequence == ++m->begun && frame.meta.tag == 0);
        CHECK(frame.format == m->desc.format);
        CHECK(frame.width == m->desc.width && frame.height == m->desc.height);
        for (uint32_t i = 0; i < pattern_planes(&frame); i++) {
            plane_shape shape = pattern_shape(&frame, i);
            pattern_fill(&shape, (uint32_t)m->begun, frame.plane[i].data, frame.plane[i].pitch);
        }
        frame.meta.tag = rng_next(&m->random);
        m->frames[m->begun] = (entry){WRITING, m->crew, m->resizes, .written = frame};
    }
}

/* Checks that nothing else was given the frame's memory meanwhile. */
static const fpass_frame *end_loan(model *m, entry *frame) {
    m->ended_was_read = frame->stage == READING;
    m->ended = m->ended_was_read ? frame->read : frame->written;
    check_pixels(&m->ended);
    frame->stage = GONE;
    return &m->ended;
}

static void end_write(model *m) {
    entry *frame = pick(m, WRITING);
    if (frame) {
        CHECK_STATUS(fpass_write_end(m->channel, end_loan(m, frame)),
                     m->closed ? FPASS_CLOSED : FPASS_OK);
        frame->stage = m->closed ? GONE : SENT;
        m->counters.written += !m->closed;
    }
}

static void cancel_write(model *m) {
    entry *frame = pick(m, WRITING);
    if (frame) {
        CHECK_OK(fpass_write_cancel(m->channel, end_loan(m, frame)));
        m->counters.cancelled++;
    }
}

static void begin_read(model *m) {
    entry *expected = deliverable(m);
    bool repeat = !expected && m->desc.mode == FPASS_LATEST && !m->closed && m->last_read &&
                  m->frames[m->last_read].stage == READ;
    fpass_frame frame = FPASS_INIT(fpass_frame);
    fpass_status status = fpass_read_begin(m->channel, FPASS_NO_QUEUE, 0, &frame);
    if (!expected && !repeat) {
        CHECK_STATUS(status, m->closed ? FPASS_CLOSED : FPASS_AGAIN);
        return;
    }
    CHECK_OK(status);
    expected = repeat ? &m->frames[m->last_read] : expected;
    const fpass_frame *written = &expected->written;
    CHECK(frame.sequence == written->sequence && frame.repeat == repeat);
    CHECK(frame.meta.tag == written->meta.tag && frame.format == written->format);
    CHECK(frame.width == written->width && frame.height == written->height);
    check_pixels(&frame);
    expected->stage = READING;
    expected->crew = m->crew;
    expected->read = frame;
    m->last_read = frame.sequence;
    m->counters.read += !repeat;
    m->counters.repeated += repeat;
}

static void end_read(model *m) {
    entry *frame = pick(m, READING);
    if (frame) {
        CHECK_OK(fpass_read_end(m->channel, end_loan(m, frame)));
        frame->stage = READ;
    }
}

static void revoke_one(model *m) {
    entry *frame = pick(m, rng_next(&m->random) % 2 ? READING : WRITING);
    if (frame) {
        uint32_t count = 0;
        CHECK_OK(fpass_frame_revoke(m->channel, end_loan(m, frame), &count));
        CHECK(count == 1);
        m->counters.revoked++;
    }
}

static void revoke_orphans(model *m) {
    uint32_t orphans = 0;
    for (uint64_t i = 1; i <= m->begun; i++) {
        entry *frame = &m->frames[i];
        if ((frame->stage == WRITING || frame->stage == READING) && frame->crew < m->crew) {
            end_loan(m, frame);
            orphans++;
        }
    }
    uint32_t count = UINT32_MAX;
    CHECK_OK(fpass_frame_revoke(m->channel, NULL, &count));
    CHECK(count == orphans);
    m->counters.revoked += orphans;
}

static void end_again(model *m) {
    if (m->ended.channel) {
        CHECK_STATUS(m->ended_was_read ? fpass_read_end(m->channel, &m->ended)
                                       : fpass_write_end(m->channel, &m->ended),
                     FPASS_ERROR_STALE);
    }
}

static void resize(model *m) {
    static const fpass_format formats[] = {FPASS_RGBA8, FPASS_R16, FPASS_NV12, FPASS_YUV420P};
    if (!m->closed) {
        m->desc.format = formats[rng_next(&m->random) % COUNT_OF(formats)];
        m->desc.width = rng_between(&m->random, 1, 40);
        m->desc.height = rng_between(&m->random, 1, 6);
        CHECK_OK(fpass_channel_resize(m->channel, m->desc.format, m->desc.width, m->desc.height));
        m->resizes++;
    }
}

static void close_near_the_end(model *m) {
    if (m->crew == CREWS - 1) {
        CHECK_OK(fpass_channel_close(m->channel));
        m->closed = true;
    }
}

static void check_observers(model *m) {
    fpass_counters got = FPASS_INIT(fpass_counters);
    CHECK_OK(fpass_channel_get_counters(m->channel, &got));
    CHECK(got.written == m->counters.written && got.read == m->counters.read);
    CHECK(got.repeated == m->counters.repeated && got.revoked == m->counters.revoked);
    CHECK(m->closed || got.cancelled == m->counters.cancelled);
    CHECK(got.written == got.read + got.dropped + got.waiting && got.lost == 0);
    CHECK(m->desc.mode == FPASS_LATEST || got.dropped == 0);
    bool news = m->closed || deliverable(m);
    CHECK(!deliverable(m) || got.waiting > 0);
    CHECK(m->fd < 0 || readable_within(m->fd, news ? PATIENCE : 0) == news);
}

static void *take_turns(void *argument) {
    static const struct {
        void (*call)(model *);
        uint32_t percent;
    } moves[] = {
        {begin_write, 24}, {end_write, 21},         {begin_read, 20},    {end_read, 18},
        {cancel_write, 4}, {revoke_one, 3},         {revoke_orphans, 3}, {end_again, 4},
        {resize, 2},       {close_near_the_end, 1},
    };
    model *m = argument;
    for (int i = 0; i < TURNS; i++) {
        pthread_mutex_lock(&m->turn);
        size_t move = 0;
        for (uint32_t roll = rng_next(&m->random) % 100; roll >= moves[move].percent; move++) {
            roll -= moves[move].percent;
        }
        moves[move].call(m);
        check_observers(m);
        pthread_mutex_unlock(&m->turn);
    }
    return NULL;
}

typedef struct crew {
    model *model;
    pthread_barrier_t together;
} crew;

/* A crew starts and exits as one, so the calls depend on the seed and not on the scheduler. */
static void *serve_in_crew(void *argument) {
    crew *self = argument;
    pthread_barrier_wait(&self->together);
    take_turns(self->model);
    pthread_barrier_wait(&self->together);
    return NULL;
}

static void run_crew(model *m) {
    crew self = {.model = m};
    pthread_barrier_init(&self.together, NULL, THREADS);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = thread_start(serve_in_crew, &self);
    }
    for (int i = 0; i < THREADS; i++) {
        thread_join(threads[i]);
    }
    pthread_barrier_destroy(&self.together);
}

static void follow_the_model(rig *r, fpass_mode mode) {
    _Static_assert(CREWS * THREADS * TURNS < MAX_FRAMES, "each turn may begin a frame");
    fpass_endpoint *cpu = NULL;
    CHECK_OK(fpass_cpu_open(NULL, &cpu));
    static model m;
    uint64_t read = 0;
    for (uint32_t i = 0; i < CHANNELS; i++) {
        m = (model){PTHREAD_MUTEX_INITIALIZER, {rng_next(&r->random)}, .fd = -1};
        m.desc =
            FPASS_INIT(fpass_channel_desc, .mode = mode, .writer = cpu, .reader = cpu, .width = 9,
                       .height = 3, .slots = (mode == FPASS_LATEST ? 3 : 1) + i % 5);
        CHECK_OK(fpass_channel_create(&m.desc, &m.channel));
        if (i % 2) {
            CHECK_OK(fpass_channel_get_fd(m.channel, &m.fd));
        }
        for (; m.crew < CREWS; m.crew++) {
            run_crew(&m);
        }
        revoke_orphans(&m);
        read += m.counters.read;
        fpass_channel_destroy(&m.channel);
    }
    CHECK(read > (uint64_t)CHANNELS * 10);
    fpass_endpoint_destroy(&cpu);
}

static void fifo_follows_the_model(rig *r) {
    follow_the_model(r, FPASS_FIFO);
}

static void latest_follows_the_model(rig *r) {
    follow_the_model(r, FPASS_LATEST);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(fifo_follows_the_model, ONCE, NULL),
        SUITE_TEST(latest_follows_the_model, ONCE, NULL),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
