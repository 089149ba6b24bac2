/* Closing, destroying in any order, and leaving nothing behind. */
#include "lifecycle/census.h"
#include "lifecycle/parts.h"
#include "lifecycle/traffic.h"

#include <string.h>

static void *close_channel(void *channel) {
    CHECK_OK(fpass_channel_close(channel));
    return NULL;
}

static void closing_wakes_a_reader(rig *r) {
    rig_create(r);
    waiter reader;
    waiter_start(&reader, r, false);
    thread_run(close_channel, r->channel);
    CHECK_STATUS(waiter_finish(&reader), FPASS_CLOSED);
}

static void closing_wakes_writers(rig *r) {
    r->desc.slots = 3;
    rig_create(r);
    fpass_frame held[3];
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        held[i] = FPASS_INIT(fpass_frame);
        CHECK_OK(rig_write_begin(r, PATIENCE, &held[i]));
    }
    waiter writers[2];
    size_t count = gl_writes(&r->variant) ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        waiter_start(&writers[i], r, true);
    }
    thread_run(close_channel, r->channel);
    for (size_t i = 0; i < count; i++) {
        CHECK_STATUS(waiter_finish(&writers[i]), FPASS_CLOSED);
    }
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        CHECK_STATUS(rig_write_end(r, &held[i]), FPASS_CLOSED);
    }
}

static void unfinished_frames_arrive_after_a_close(rig *r) {
    rig_create(r);
    traffic flow = {.rig = r};
    for (int i = 0; i < 3; i++) {
        side_delay(r->writer, 2000);
        CHECK_OK(traffic_write(&flow, PATIENCE));
    }
    gl_context_use(NULL);
    thread_run(close_channel, r->channel);
    traffic_drain(&flow);
    traffic_check_counters(&flow);
    CHECK(flow.last_read == 3);
}

static void loans_outlive_the_channel_and_its_endpoints(rig *r) {
    open_endpoints(r);
    rig_create(r);
    fpass_frame reading = FPASS_INIT(fpass_frame);
    fpass_frame writing = reading;
    rig_write(r, 1);
    rig_await(r, 1, &reading);
    CHECK_OK(rig_write_begin(r, PATIENCE, &writing));
    fpass_channel_destroy(&r->channel);
    fpass_endpoint_destroy(&r->desc.writer);
    fpass_endpoint_destroy(&r->desc.reader);
    CHECK(!r->channel && !r->desc.writer && !r->desc.reader);
    os_sleep_ns(MOMENT);
    side_check(r->reader, &reading, 1);
    CHECK_OK(fpass_read_end(reading.channel, &reading));
    side_delay(r->writer, 2000);
    side_fill(r->writer, &writing, 2);
    CHECK_STATUS(fpass_write_end(writing.channel, &writing), FPASS_CLOSED);
    side_finish(r->writer);
}

static void a_retained_channel_stays_open(rig *r) {
    rig_create(r);
    fpass_channel *second = fpass_channel_retain(r->channel);
    fpass_channel_destroy(&second);
    rig_write(r, 1);
    rig_read(r, 1);
}

/* One frame read, one sent and one cancelled, with the compute sides' work still running. */
static void leave_work_pending(rig *r) {
    for (uint32_t seed = 1; seed <= 3; seed++) {
        fpass_frame frame = FPASS_INIT(fpass_frame);
        CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
        if (r->writer->api != FPASS_API_GL) {
            side_delay(r->writer, seed == 2 && compute_writes(&r->variant) ? 3000 : 1);
            side_fill(r->writer, &frame, seed);
        }
        CHECK_OK((seed < 3 ? fpass_write_end : fpass_write_cancel)(r->channel, &frame));
        if (seed == 1) {
            CHECK_OK(rig_read_begin(r, PATIENCE, &frame));
            if (compute_reads(&r->variant)) {
                side_delay(r->reader, 3000);
                side_tally(r->reader, &frame, seed);
            }
            CHECK_OK(rig_read_end(r, &frame));
        }
    }
}

enum { CHANNEL, WRITER, READER, GL_CONTEXTS, PARTS, ORDERS = 4 * 3 * 2 };

static void destroy_in_order(rig *r, side *scratch, uint32_t order) {
    int left[PARTS] = {CHANNEL, WRITER, READER, GL_CONTEXTS};
    for (uint32_t count = PARTS; count > 0; order /= count--) {
        int part = left[order % count];
        left[order % count] = left[count - 1];
        if (part == CHANNEL) {
            fpass_channel_destroy(&r->channel);
        } else if (part == GL_CONTEXTS) {
            gl_context_destroy(&scratch[0].gl);
            gl_context_destroy(&scratch[1].gl);
            os_sleep_ns(FPASS_MS(1));
        } else {
            fpass_endpoint_destroy(part == WRITER ? &r->desc.writer : &r->desc.reader);
        }
    }
}

/* `real` or, if that is GL, `scratch` with a context that can be destroyed. */
static side *expendable(side *real, side *scratch) {
    const char *why = NULL;
    if (real->api != FPASS_API_GL) {
        return real;
    }
    *scratch = (side){.api = FPASS_API_GL, .gl = gl_context_create(GL_PROFILE_CORE, &why)};
    CHECK(scratch->gl);
    return scratch;
}

static void parts_are_destroyed_in_any_order(rig *r) {
    /* A quick run shares the orders between the two modes. */
    uint32_t first = full_run() ? 0 : r->variant.mode == FPASS_LATEST;
    for (uint32_t order = first; order < ORDERS; order += scaled(2, 1)) {
        side scratch[2] = {{0}, {0}};
        rig doomed = *r;
        doomed.writer = expendable(r->writer, &scratch[0]);
        doomed.reader = expendable(r->reader, &scratch[1]);
        open_endpoints(&doomed);
        rig_create(&doomed);
        int fd = -1; /* Its thread must not touch what has gone either. */
        CHECK_OK(order % 3 ? fpass_channel_get_fd(doomed.channel, &fd) : FPASS_OK);
        leave_work_pending(&doomed);
        destroy_in_order(&doomed, scratch, order);
    }
    side_finish(r->writer);
    /* A scratch context has nothing to draw the pattern with. */
    CHECK(!compute_reads(&r->variant) || side_wrong_pixels(r->reader) == 0 ||
          gl_writes(&r->variant));
    rig_create(r);
    rig_write(r, 1);
    rig_read(r, 1);
}

static void open_send_and_close(const rig *r, uint32_t round) {
    enum { SIDE = 160, BYTES = SIDE * SIDE * 4 };
    static uint8_t sent[BYTES];
    static uint8_t received[BYTES];
    rig fresh = *r;
    fresh.desc.width = fresh.desc.height = SIDE;
    open_endpoints(&fresh);
    rig_create(&fresh);
    int fd = -1;
    CHECK_OK(fpass_channel_get_fd(fresh.channel, &fd));
    memset(sent, (int)(round % 255 + 1), BYTES);
    side_use(r->writer);
    CHECK_OK(fpass_send(fresh.channel, FPASS_NO_QUEUE, PATIENCE,
                        &FPASS_INIT(fpass_memory, .plane[0].data = sent), NULL));
    side_use(r->reader);
    CHECK_OK(fpass_receive(fresh.channel, FPASS_NO_QUEUE, PATIENCE,
                           &FPASS_INIT(fpass_memory, .plane[0].data = received), NULL));
    CHECK(memcmp(sent, received, BYTES) == 0);
    close_endpoints(&fresh);
}

static void rounds_of_open_and_close_leak_nothing(rig *r) {
    open_send_and_close(r, 0); /* Drivers start once, and keep what they took for that. */
    census before = census_take(r);
    for (uint32_t round = 1; round <= scaled(4, 500); round++) {
        open_send_and_close(r, round);
    }
    census_check(r, &before);
}

static void destroying_does_not_wait_for_a_kernel(rig *r) {
    rig_create(r);
    fpass_frame frame = FPASS_INIT(fpass_frame);
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    stall_start(r->writer);
    side_fill(r->writer, &frame, 1);
    CHECK_OK(rig_write_end(r, &frame));
    side_use(r->reader);
    fpass_channel_destroy(&r->channel);
    os_sleep_ns(MOMENT);
    if (gl_reads(&r->variant)) {
        CHECK_OK(fpass_gl_service(r->reader->endpoint));
    }
    stall_end();
    side_finish(r->writer);
}

const suite_test teardown_tests[] = {
    SUITE_TEST(closing_wakes_a_reader, IN_BOTH_MODES, NULL),
    SUITE_TEST(closing_wakes_writers, IN_BOTH_MODES, NULL),
    SUITE_TEST(unfinished_frames_arrive_after_a_close, IN_BOTH_MODES, NULL),
    SUITE_TEST(loans_outlive_the_channel_and_its_endpoints, EVERY_WAY, NULL),
    SUITE_TEST(a_retained_channel_stays_open, IN_FIFO, NULL),
    SUITE_TEST(parts_are_destroyed_in_any_order, IN_BOTH_MODES, NULL),
    SUITE_TEST(rounds_of_open_and_close_leak_nothing, IN_FIFO | SURFACES, NULL),
    SUITE_TEST(destroying_does_not_wait_for_a_kernel, IN_BOTH_MODES, compute_writes),
    {0},
};
