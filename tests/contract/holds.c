/* Holds, which keep a frame's memory past its loan. */
#include "support/suite.h"

#include <string.h>

/* Gives whether the route offers holds at all. */
static bool create_holdable(rig *r) {
    bool ruled_out =
        strcmp(r->variant.route, "mapped") == 0 && r->desc.access == FPASS_ACCESS_SURFACE;
    r->desc.flags = FPASS_CHANNEL_HOLDABLE;
    CHECK_STATUS(rig_try_create(r), ruled_out ? FPASS_ERROR_UNAVAILABLE : FPASS_OK);
    return !ruled_out;
}

static fpass_hold *hold_unless_gl(rig *r, const side *holder, const fpass_frame *frame) {
    fpass_hold *hold = (fpass_hold *)r;
    bool gl = holder->api == FPASS_API_GL;
    CHECK_STATUS(fpass_frame_hold(r->channel, frame, &hold), gl ? FPASS_ERROR_INVALID : FPASS_OK);
    CHECK((hold == NULL) == gl);
    return hold;
}

static void check_held_memory_outlives_the_channel(rig *r) {
    if (!create_holdable(r)) {
        return;
    }
    fpass_frame written, read;
    CHECK_OK(rig_write_begin(r, PATIENCE, &written));
    fpass_hold *writers = hold_unless_gl(r, r->writer, &written);
    side_fill(r->writer, &written, 1);
    CHECK_OK(rig_write_end(r, &written));
    CHECK_OK(rig_read_begin(r, PATIENCE, &read));
    fpass_hold *readers = hold_unless_gl(r, r->reader, &read);
    side_check(r->reader, &read, 1);
    CHECK_OK(rig_read_end(r, &read));

    CHECK_OK(r->desc.format == FPASS_BUFFER ? fpass_channel_resize_buffer(r->channel, 64)
                                            : fpass_channel_resize(r->channel, FPASS_R8, 8, 8));
    fpass_channel_destroy(&r->channel);
    rig_let_storage_go(r);
    if (readers) {
        side_check(r->reader, &read, 1);
    }
    fpass_hold_release(&readers);
    assert_null(readers);
    if (writers) {
        side_fill(r->writer, &written, 2);
        side_check(r->writer, &written, 2);
    }
    fpass_hold_release(&writers);
}

static void a_held_image_outlives_the_channel(rig *r) {
    check_held_memory_outlives_the_channel(r);
}

static void a_held_buffer_outlives_the_channel(rig *r) {
    r->desc.format = FPASS_BUFFER;
    r->desc.bytes = 70001;
    check_held_memory_outlives_the_channel(r);
}

static void a_held_slot_is_reused_as_ever(rig *r) {
    r->desc.slots = 1;
    CHECK(create_holdable(r));
    fpass_frame frame;
    rig_write(r, 1);
    rig_await(r, 1, &frame);
    fpass_hold *hold = hold_unless_gl(r, r->reader, &frame);
    CHECK_OK(rig_read_end(r, &frame));
    rig_write(r, 2);
    rig_read(r, 2);
    fpass_hold_release(&hold);
    CHECK_STATUS(fpass_frame_hold(r->channel, &frame, &hold), FPASS_ERROR_STALE);
}

static bool cpu_writes(const variant *v) {
    return v->writer == FPASS_API_CPU;
}

static void a_hold_needs_the_flag(rig *r) {
    fpass_frame frame;
    fpass_hold *hold;
    rig_create(r);
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    CHECK_STATUS(fpass_frame_hold(r->channel, &frame, &hold), FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), "FPASS_CHANNEL_HOLDABLE");
    CHECK_OK(fpass_write_cancel(r->channel, &frame));
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(a_held_image_outlives_the_channel, IN_BOTH_MODES | SURFACES, NULL),
        SUITE_TEST(a_held_buffer_outlives_the_channel, IN_FIFO, NULL),
        SUITE_TEST(a_held_slot_is_reused_as_ever, IN_FIFO, NULL),
        SUITE_TEST(a_hold_needs_the_flag, IN_FIFO, cpu_writes),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
