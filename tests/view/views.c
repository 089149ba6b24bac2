/* A view's life, its context, its overlay and its screenshots. */
#include "view/stage.h"

#include <SDL.h>
#include <epoxy/gl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RED = 0xff0000, GREEN = 0x00ff00, WHITE = 0xffffff, AREA = 64 * 48 };

static void a_new_view_is_black_and_describes_itself(void **state) {
    stage *self = *state;
    stage_shoot(self);
    assert_int_equal(stage_count(self, 0), AREA);
    fpass_view_info info = stage_info(self->view);
    CHECK(info.target == stage_target && info.gl == fpass_view_gl(self->view) && !info.vsync);
    fpass_endpoint_info gl = FPASS_INIT(fpass_endpoint_info);
    CHECK_OK(fpass_endpoint_get_info(info.gl, &gl));
    print_message("drawn by %s\n", gl.name);
    if (gpu_required()) {
        CHECK_CONTAINS(gl.name, "NVIDIA");
    }
}

static void bad_arguments_are_refused(void **state) {
    stage *self = *state;
    fpass_view *view = self->view;
#define REFUSED(status, words, ...)                                                                \
    VIEW_FAILS(fpass_view_open(&FPASS_INIT(fpass_view_desc, __VA_ARGS__), &view), status, words)
    REFUSED(FPASS_ERROR_INVALID, "target", .target = 3);
    REFUSED(FPASS_ERROR_INVALID, "flags", .flags = 4);
    REFUSED(FPASS_ERROR_INVALID, "both sides", .width = 5);
    REFUSED(FPASS_ERROR_LIMIT, "16384", .width = 5, .height = FPASS_MAX_SIDE + 1);
    REFUSED(FPASS_ERROR_LIMIT, "frames_ahead", .frames_ahead = FPASS_MAX_SLOTS + 1);
    VIEW_FAILS(fpass_view_open(&(fpass_view_desc){0}, &view), FPASS_ERROR_INVALID, "FPASS_INIT");
    assert_null(view);
    VIEW_FAILS(fpass_view_present(NULL), FPASS_ERROR_INVALID, "NULL");
    VIEW_FAILS(fpass_view_resize(self->view, 0, 1), FPASS_ERROR_INVALID, "empty");
    VIEW_FAILS(fpass_view_resize(self->view, UINT32_MAX, 1), FPASS_ERROR_LIMIT, "limit");
    VIEW_FAILS(fpass_view_show(self->view, NULL, 0), FPASS_ERROR_INVALID, "channel");
    uint8_t small[4 * AREA - 1];
    VIEW_FAILS(fpass_view_screenshot(self->view, small, sizeof small, NULL, NULL),
               FPASS_ERROR_INVALID, "12288 bytes");
    fpass_view_destroy(NULL);
    fpass_view_destroy(&view);
}

static void structs_of_other_releases_work(void **state) {
    fpass_view *view = ((stage *)*state)->view;
    struct {
        fpass_view_scene scene;
        uint32_t added;
    } newer = {.scene = {.struct_size = sizeof newer, .yaw = 5}, .added = 1};
    VIEW_FAILS(fpass_view_set_scene(view, &newer.scene), FPASS_ERROR_INVALID, "newer release");
    VIEW_OK(fpass_view_get_scene(view, &newer.scene));
    CHECK(newer.added == 0 && newer.scene.yaw == 0 && newer.scene.struct_size == sizeof newer);
    VIEW_OK(fpass_view_set_scene(view, &newer.scene));

    fpass_view_info older = {.struct_size = offsetof(fpass_view_info, vsync), .vsync = 7};
    VIEW_OK(fpass_view_get_info(view, &older));
    CHECK(older.width == 64 && older.vsync == 7);
}

static void show_passes_on_the_channels_status(void **state) {
    stage *self = *state;
    image black = image_create(FPASS_RGBA8, 4, 4);
    fpass_channel *channel = stage_send(self, &black);
    VIEW_OK(fpass_view_show(self->view, channel, PATIENCE));
    VIEW_STATUS(fpass_view_show(self->view, channel, 0), FPASS_AGAIN);
    CHECK_OK(fpass_channel_close(channel));
    VIEW_STATUS(fpass_view_show(self->view, channel, PATIENCE), FPASS_CLOSED);
    fpass_channel_destroy(&channel);
    image_free(&black);
}

static void a_channel_may_outlive_the_view(void **state) {
    stage *self = *state;
    image black = image_create(FPASS_RGBA8, 4, 4);
    fpass_channel *channel = stage_send(self, &black);
    fpass_view_destroy(&self->view);
    assert_null(self->view);
    CHECK_STATUS(fpass_write_begin(channel, FPASS_NO_QUEUE, 0, &FPASS_INIT(fpass_frame)),
                 FPASS_AGAIN);
    fpass_channel_destroy(&channel);
    image_free(&black);
}

static void a_forked_child_leaves_the_view_to_its_parent(void **state) {
    stage *self = *state;
    pid_t child = fork();
    if (child == 0) {
        bool refused = fpass_view_present(self->view) == FPASS_ERROR_FORKED &&
                       fpass_view_set_title(self->view, "child") == FPASS_ERROR_FORKED;
        fpass_view_destroy(&self->view);
        _exit(refused && !self->view ? 0 : 1);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    stage_show_colour(self, GREEN);
    assert_int_equal(stage_count(self, GREEN), AREA);
}

/* The draws are heavy, so that GL would still be busy if nothing waited for it. */
static void gl_runs_no_further_ahead_than_asked(void **state) {
    stage *self = *state;
    fpass_view_destroy(&self->view);
    VIEW_OK(fpass_view_open(&FPASS_INIT(fpass_view_desc, .target = stage_target, .frames_ahead = 2,
                                        .flags = FPASS_VIEW_NO_VSYNC),
                            &self->view));
    image black = image_create(FPASS_RGBA8, 16, 9);
    fpass_channel *channel = stage_send(self, &black);
    fpass_frame frame = FPASS_INIT(fpass_frame);
    CHECK_OK(fpass_read_begin(channel, FPASS_NO_QUEUE, PATIENCE, &frame));
    enum { DRAWS = 6 };
    GLsync drawn[DRAWS];
    for (size_t i = 0; i < DRAWS; i++) {
        VIEW_OK(fpass_view_draw(self->view, &frame));
        drawn[i] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        VIEW_OK(fpass_view_present(self->view));
        CHECK(i < 2 || glClientWaitSync(drawn[i - 2], 0, 0) != GL_TIMEOUT_EXPIRED);
    }
    CHECK_OK(fpass_read_end(channel, &frame));
    fpass_channel_destroy(&channel);
    image_free(&black);
}

static void *show_green(void *argument) {
    stage *self = argument;
    VIEW_FAILS(fpass_view_present(self->view), FPASS_ERROR_CONTEXT, "fpass_view_make_current");
    VIEW_OK(fpass_view_make_current(self->view));
    stage_show_colour(self, GREEN);
    VIEW_OK(fpass_view_release_current(self->view));
    SDL_TLSCleanup(); /* SDL frees its record of a thread only if it started that thread. */
    return NULL;
}

static void a_view_moves_between_threads(void **state) {
    stage *self = *state;
    VIEW_OK(fpass_view_release_current(self->view));
    VIEW_STATUS(fpass_view_bind(self->view), FPASS_ERROR_CONTEXT);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, show_green, self) == 0);
    pthread_join(thread, NULL);
    VIEW_OK(fpass_view_make_current(self->view));
    stage_shoot(self);
    assert_int_equal(stage_count(self, GREEN), AREA);
}

/* In a run with windows, this also switches between GLX and EGL. */
static void views_share_a_thread(void **state) {
    stage *first = *state, second = {.cpu = first->cpu};
    stage_show_colour(first, RED);
    VIEW_OK(fpass_view_open(
        &FPASS_INIT(fpass_view_desc, .target = FPASS_VIEW_OFFSCREEN, .width = 8, .height = 8),
        &second.view));
    stage_show_colour(&second, GREEN);
    VIEW_STATUS(fpass_view_present(first->view), FPASS_ERROR_CONTEXT);
    VIEW_OK(fpass_view_make_current(first->view));
    VIEW_STATUS(fpass_view_present(second.view), FPASS_ERROR_CONTEXT);
    fpass_view_destroy(&second.view);
    stage_shoot(first);
    assert_int_equal(stage_count(first, RED), AREA);
    assert_int_equal(stage_count(&second, GREEN), 64);
    free(second.shot);
}

static void a_resize_waits_for_the_next_picture(void **state) {
    stage *self = *state;
    stage_show_colour(self, RED);
    stage_resize(self, 33, 17);
    for (int i = 0; i < 2 * FPASS_MAX_SLOTS; i++) {
        VIEW_OK(fpass_view_present(self->view));
    }
    stage_shoot(self);
    assert_int_equal(stage_count(self, RED), AREA);
    VIEW_OK(fpass_view_bind(self->view));
    stage_shoot(self);
    CHECK(self->width == 33 && self->height == 17 && stage_count(self, 0) == 33 * 17);
}

static void the_caller_may_draw_and_leave_any_state(void **state) {
    stage *self = *state;
    VIEW_OK(fpass_view_bind(self->view));
    GLint depth_bits = 0;
    glGetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT,
                                          GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE, &depth_bits);
    CHECK(depth_bits >= 24);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 10, 10);
    glClearColor(1, 0, 0, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    glPixelStorei(GL_PACK_ROW_LENGTH, 7);
    stage_shoot(self);
    CHECK(stage_count(self, RED) == 100 && stage_pixel(self, 0, 47) == RED);

    glEnable(GL_BLEND);
    glBlendFunc(GL_ZERO, GL_ONE);
    glEnable(GL_CULL_FACE);
    glCullFace(GL_FRONT_AND_BACK);
    glColorMask(GL_FALSE, GL_FALSE, GL_TRUE, GL_TRUE);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    stage_show_colour(self, GREEN);
    assert_int_equal(stage_count(self, GREEN), AREA);
    stage_show_points(self, &(fpass_view_point){0}, 1);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static uint32_t ink_of(stage *self, const char *text) {
    VIEW_OK(fpass_view_set_overlay(self->view, text));
    VIEW_OK(fpass_view_present(self->view));
    stage_shoot(self);
    return stage_count(self, WHITE);
}

static void the_overlay_is_upright_and_leaves_no_trace(void **state) {
    stage *self = *state;
    stage_show_colour(self, RED);
    assert_int_equal(ink_of(self, "L\n -"), 11 + 5);
    for (uint32_t i = 0; i < 5; i++) {
        CHECK(stage_pixel(self, 4, 4 + i) == WHITE && stage_pixel(self, 4 + i, 10) == WHITE);
        CHECK(stage_pixel(self, 10 + i, 17) == WHITE);
    }
    assert_in_range(stage_pixel(self, 0, 0), 0x4b0000, 0x4e0000);
    assert_int_equal(stage_count(self, RED), AREA - 19 * 27);
    assert_int_equal(ink_of(self, NULL), 0);
    assert_int_equal(stage_count(self, RED), AREA);
}

static void the_overlay_takes_any_text(void **state) {
    stage *self = *state;
    uint32_t question = ink_of(self, "?");
    assert_int_equal(ink_of(self, "\xe2\x82\xac\r\n\t\x01"), 2 * question);
    static char huge[200 * 200];
    for (size_t i = 0; i + 1 < sizeof huge; i++) {
        huge[i] = i % 200 == 199 ? '\n' : '-';
    }
    stage_resize(self, 800, 680);
    VIEW_OK(fpass_view_bind(self->view));
    assert_int_equal(ink_of(self, huge), 5 * 128 * 64);
}

static void no_two_glyphs_look_alike(void **state) {
    stage *self = *state;
    uint64_t seen['~' + 1] = {0};
    for (int character = '!'; character <= '~'; character++) {
        ink_of(self, (char[]){(char)character, 0});
        for (uint32_t i = 0; i < 5 * 9; i++) {
            seen[character] |= (uint64_t)(stage_pixel(self, 4 + i % 5, 4 + i / 5) == WHITE) << i;
        }
        for (int other = ' '; other < character; other++) {
            CHECK(seen[other] != seen[character]);
        }
    }
}

int test_views(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_new_view_is_black_and_describes_itself),
        STAGE_TEST(bad_arguments_are_refused),
        STAGE_TEST(structs_of_other_releases_work),
        STAGE_TEST(show_passes_on_the_channels_status),
        STAGE_TEST(a_channel_may_outlive_the_view),
        STAGE_TEST(a_forked_child_leaves_the_view_to_its_parent),
        STAGE_TEST(gl_runs_no_further_ahead_than_asked),
        STAGE_TEST(a_view_moves_between_threads),
        STAGE_TEST(views_share_a_thread),
        STAGE_TEST(a_resize_waits_for_the_next_picture),
        STAGE_TEST(the_caller_may_draw_and_leave_any_state),
        STAGE_TEST(the_overlay_is_upright_and_leaves_no_trace),
        STAGE_TEST(the_overlay_takes_any_text),
        STAGE_TEST(no_two_glyphs_look_alike),
    };
    return cmocka_run_group_tests_name("views", tests, NULL, NULL);
}
