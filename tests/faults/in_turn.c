/* A program's whole life is run again and again, and each time one later driver call fails.
 * It must end with an error or with right frames, and leave nothing behind.
 * FRAMEPASS_TEST_VERBOSE=1 prints where each failure was made. */
#include "faults/ledger.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 8, HEIGHT = 4 };

/* Each step gives the first status that is not FPASS_OK. */
#define STEP(call)                                                                                 \
    do {                                                                                           \
        fpass_status step = (call);                                                                \
        if (step != FPASS_OK) {                                                                    \
            return step;                                                                           \
        }                                                                                          \
    } while (0)

static void check_failure_is_explained(fpass_status status) {
    if (status != FPASS_ERROR_MEMORY && status != FPASS_ERROR_UNAVAILABLE) {
        CHECK_STATUS(status, FPASS_ERROR_DEVICE);
    }
    CHECK(strlen(fpass_last_error()) > 20);
}

static fpass_status write_frame(rig *r, uint32_t seed) {
    fpass_frame frame;
    STEP(rig_write_begin(r, PATIENCE, &frame));
    side_fill(r->writer, &frame, seed);
    return rig_write_end(r, &frame);
}

static fpass_status read_frame(rig *r, uint32_t seed, uint64_t timeout_ns) {
    fpass_frame frame;
    STEP(rig_read_begin(r, timeout_ns, &frame));
    side_check(r->reader, &frame, seed);
    return rig_read_end(r, &frame);
}

static fpass_status pass_frame(rig *r, uint32_t seed) {
    STEP(write_frame(r, seed));
    return read_frame(r, seed, PATIENCE);
}

static fpass_status give_up_frames(rig *r) {
    fpass_frame frame;
    STEP(rig_write_begin(r, PATIENCE, &frame));
    side_fill(r->writer, &frame, 0);
    STEP(fpass_write_cancel(r->channel, &frame));
    STEP(rig_write_begin(r, PATIENCE, &frame));
    side_fill(r->writer, &frame, 0);
    return fpass_frame_revoke(r->channel, &frame, NULL);
}

static fpass_status send_and_receive(rig *r) {
    uint8_t sent[WIDTH * HEIGHT * 4];
    uint8_t received[sizeof sent] = {0};
    memset(sent, 0x5a, sizeof sent);
    side_use(r->writer);
    STEP(fpass_send(r->channel, r->writer->queue, PATIENCE,
                    &FPASS_INIT(fpass_memory, .bytes = sizeof sent, .plane[0].data = sent), NULL));
    side_use(r->reader);
    STEP(fpass_receive(r->channel, r->reader->queue, PATIENCE,
                       &FPASS_INIT(fpass_memory, .bytes = sizeof sent, .plane[0].data = received),
                       NULL));
    CHECK(memcmp(sent, received, sizeof sent) == 0);
    return FPASS_OK;
}

static fpass_status set_up(rig *r) {
    STEP(endpoint_open_beside(r->writer, &r->desc.writer));
    STEP(endpoint_open_beside(r->reader, &r->desc.reader));
    return rig_try_create(r);
}

static fpass_status frame_loop(rig *r) {
    STEP(pass_frame(r, 1));
    if (r->desc.mode == FPASS_LATEST) {
        STEP(read_frame(r, 1, 0));
    }
    STEP(give_up_frames(r));
    int fd = -1;
    STEP(fpass_channel_get_fd(r->channel, &fd));
    STEP(send_and_receive(r));
    STEP(pass_frame(r, 2));
    /* This one is left for the clean-up. The stand-in's work is always late; OpenCL's is made so.
     */
    if (r->writer->api == FPASS_API_OPENCL) {
        side_delay(r->writer, 2000);
    }
    return write_frame(r, 3);
}

static fpass_status rebuild(rig *r) {
    side *gl = only_gl_side(r);
    STEP(write_frame(r, 1));
    if (gl) {
        side_use(gl);
    }
    fpass_status resized =
        fpass_channel_resize(r->channel, cuda_writes(&r->variant) ? FPASS_NV12 : FPASS_R8, 6, 6);
    if (resized != FPASS_OK) {
        check_failure_is_explained(resized); /* The channel goes on at the old size. */
    }
    STEP(read_frame(r, 1, PATIENCE));
    STEP(pass_frame(r, 2));
    if (gl) {
        fpass_endpoint *endpoint = gl == r->writer ? r->desc.writer : r->desc.reader;
        STEP(fpass_gl_detach(endpoint, PATIENCE));
        STEP(fpass_gl_attach(endpoint));
    }
    return pass_frame(r, 3);
}

static void check_both_sides_fail(rig *r, fpass_status status) {
    fpass_frame frame;
    CHECK_STATUS(rig_write_begin(r, 0, &frame), status);
    CHECK_STATUS(rig_read_begin(r, 0, &frame), status);
    int fd = -1;
    CHECK_OK(fpass_channel_get_fd(r->channel, &fd));
    CHECK(readable_within(fd, PATIENCE));
}

/* Gives the function that failed, or NULL if the program made fewer calls than that. */
static const char *live(const rig *model, fpass_status (*main_part)(rig *), standin_failure plan,
                        unsigned *errors) {
    rig r = *model;
    r.desc.writer = r.desc.reader = NULL;
    standin_plan_failure(main_part ? NULL : &plan);
    fpass_status status = set_up(&r);
    if (main_part) {
        CHECK_OK(status);
        standin_plan_failure(&plan);
        status = main_part(&r);
    } else if (status == FPASS_OK) {
        status = pass_frame(&r, 1);
    }
    const char *failed = NULL;
    if (status != FPASS_OK) {
        failed = standin_plan_failure(NULL);
        CHECK(failed);
        check_failure_is_explained(status);
        ++*errors;
        if (r.channel) {
            check_both_sides_fail(&r, status);
        }
    }
    close_endpoints(&r);
    return failed ? failed : standin_plan_failure(NULL);
}

static void fail_each_call(rig *r, fpass_status (*main_part)(rig *)) {
    r->desc.slots = r->variant.mode == FPASS_LATEST ? 3 : 2;
    r->desc.width = r->desc.bytes ? 0 : WIDTH;
    r->desc.height = r->desc.bytes ? 0 : HEIGHT;
    ledger before = ledger_open(r);
    standin_failure plan = {.result = CU_ERROR_UNKNOWN};
    plan.prints = getenv("FRAMEPASS_TEST_VERBOSE");
    unsigned errors = 0;
    for (; live(r, main_part, plan, &errors); plan.after++) {
        ledger_check_drivers(&before);
    }
    static const char *const by_name[] = {"cuCtxPopCurrent_v2",
                                          "cuThreadExchangeStreamCaptureMode"};
    for (size_t i = 0; i < COUNT_OF(by_name) && with_cuda(&r->variant); i++) {
        CHECK(live(r, main_part, (standin_failure){by_name[i], 0, plan.result, .lasting = true},
                   &errors));
    }
    ledger_check(r, &before);
    CHECK(errors > 5);
}

static void set_up_and_clean_up_survive(rig *r) {
    fail_each_call(r, NULL);
}

static void the_frame_loop_survives(rig *r) {
    fail_each_call(r, frame_loop);
}

static void resize_and_attach_survive(rig *r) {
    fail_each_call(r, rebuild);
}

static void use_a_buffer(rig *r) {
    r->desc.format = FPASS_BUFFER;
    r->desc.bytes = (uint64_t)WIDTH * HEIGHT * 4;
}

static void a_buffers_set_up_survives(rig *r) {
    use_a_buffer(r);
    fail_each_call(r, NULL);
}

static void a_buffers_frame_loop_survives(rig *r) {
    use_a_buffer(r);
    fail_each_call(r, frame_loop);
}

static bool with_compute(const variant *v) {
    bool one_opencl_side =
        !cuda_writes(v) && !cuda_reads(v) && compute_writes(v) != compute_reads(v);
    return with_cuda(v) || (one_opencl_side && strcmp(v->route, "staged") == 0);
}

/* Surfaces change what a slot holds and the mode which slot is taken, so they need not meet. */
static bool in_one_variation(const variant *v) {
    return with_compute(v) && (v->mode == FPASS_FIFO || v->access == FPASS_ACCESS_LINEAR);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(set_up_and_clean_up_survive, IN_FIFO | SURFACES, with_compute),
        SUITE_TEST(the_frame_loop_survives, IN_BOTH_MODES | SURFACES, in_one_variation),
        SUITE_TEST(resize_and_attach_survive, IN_FIFO, with_compute),
        SUITE_TEST(a_buffers_set_up_survives, IN_FIFO, cuda_with_gl),
        SUITE_TEST(a_buffers_frame_loop_survives, IN_FIFO, cuda_with_gl),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
