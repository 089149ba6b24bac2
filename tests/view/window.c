/* The view's tests in windows, on the X server that DISPLAY names. */
#include "view/stage.h"

#include <SDL.h>
#include <SDL_syswm.h>
#include <X11/Xutil.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { RED = 0xff0000, WHITE = 0xffffff };

/* Of the view whose context is current. */
static SDL_Window *current_window(void) {
    SDL_Window *window = SDL_GL_GetCurrentWindow();
    CHECK(window);
    return window;
}

/* Waits for the server itself to have that colour there. */
static void expect_on_screen(fpass_view *view, int x, int y, uint32_t rgb) {
    SDL_SysWMinfo system;
    SDL_VERSION(&system.version);
    CHECK(SDL_GetWindowWMInfo(current_window(), &system));
    unsigned long seen = 0;
    for (int tries = 0; tries < 1000; tries++, usleep(10000)) {
        VIEW_OK(fpass_view_present(view));
        XImage *grab = XGetImage(system.info.x11.display, system.info.x11.window, x, y, 1, 1,
                                 AllPlanes, ZPixmap);
        CHECK(grab);
        seen = XGetPixel(grab, 0, 0) & WHITE;
        XDestroyImage(grab);
        if (seen == rgb) {
            return;
        }
    }
    FAIL("the window has %06lx at (%d, %d), not %06x", seen, x, y, rgb);
}

static void the_server_gets_the_picture_and_the_overlay(void **state) {
    stage *self = *state;
    image halves = image_create(FPASS_RGB8, 4, 3);
    memcpy(halves.planes[0], (uint8_t[]){255, 0, 0, 255, 0, 0, 255, 0, 0, 255, 0, 0}, 12);
    VIEW_OK(fpass_view_set_overlay(self->view, "L"));
    stage_show(self, &halves);
    image_free(&halves);
    expect_on_screen(self->view, 63, 0, RED);
    expect_on_screen(self->view, 63, 47, 0);
    expect_on_screen(self->view, 8, 10, WHITE);

    /* With no new draw, the old picture is fitted to the new size. */
    VIEW_OK(fpass_view_set_overlay(self->view, ""));
    stage_resize(self, 256, 96);
    expect_on_screen(self->view, 190, 0, RED);
    expect_on_screen(self->view, 62, 0, 0);
    expect_on_screen(self->view, 8, 10, 0);
}

static void push_key(SDL_Window *window, SDL_Keycode key, Uint16 modifiers) {
    SDL_Event event = {.key = {.type = SDL_KEYDOWN, .windowID = SDL_GetWindowID(window)}};
    event.key.keysym = (SDL_Keysym){.sym = key, .mod = modifiers};
    CHECK(SDL_PushEvent(&event) == 1);
}

/* Passes over redraws, which the server causes when it likes. Its type is zero if none is left. */
static fpass_view_event next_input(fpass_view *view) {
    fpass_view_event event = FPASS_INIT(fpass_view_event);
    while (fpass_view_poll(view, &event) == FPASS_OK && event.type == FPASS_VIEW_EVENT_REDRAW) {
    }
    return event;
}

static void keys_arrive_in_order_under_their_names(void **state) {
    static const struct {
        SDL_Keycode sdl;
        uint32_t key;
    } keys[] = {{SDLK_q, 'q'},
                {SDLK_SPACE, ' '},
                {0xe9, 0xe9},
                {SDLK_ESCAPE, FPASS_VIEW_KEY_ESCAPE},
                {SDLK_KP_ENTER, FPASS_VIEW_KEY_ENTER},
                {SDLK_LEFT, FPASS_VIEW_KEY_LEFT},
                {SDLK_PAGEDOWN, FPASS_VIEW_KEY_PAGE_DOWN},
                {SDLK_F11, FPASS_VIEW_KEY_F1 + 10}};
    fpass_view *view = ((stage *)*state)->view;
    for (int round = 0; round < 10; round++) {
        push_key(current_window(), SDLK_LSHIFT, KMOD_LSHIFT);
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            push_key(current_window(), keys[i].sdl, KMOD_LSHIFT | KMOD_RCTRL);
        }
        VIEW_STATUS(fpass_view_poll(view, &(fpass_view_event){0}), FPASS_ERROR_INVALID);
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            fpass_view_event event = next_input(view);
            assert_int_equal(event.type, FPASS_VIEW_EVENT_KEY);
            assert_int_equal(event.key, keys[i].key);
            assert_int_equal(event.modifiers, FPASS_VIEW_SHIFT | FPASS_VIEW_CONTROL);
            CHECK(event.width == 64 && event.height == 48);
        }
        assert_int_equal(next_input(view).type, 0);
    }
}

static void each_window_gets_its_own_events(void **state) {
    fpass_view *first = ((stage *)*state)->view, *second;
    SDL_Window *first_window = current_window();
    VIEW_OK(fpass_view_open(&FPASS_INIT(fpass_view_desc, .width = 20, .height = 20), &second));
    CHECK(stage_info(second).target == FPASS_VIEW_WINDOW);
    push_key(first_window, SDLK_a, 0);
    SDL_Event close = {.window = {.type = SDL_WINDOWEVENT,
                                  .windowID = SDL_GetWindowID(current_window()),
                                  .event = SDL_WINDOWEVENT_CLOSE}};
    CHECK(SDL_PushEvent(&close) == 1);
    assert_int_equal(next_input(second).type, FPASS_VIEW_EVENT_CLOSE);
    assert_int_equal(next_input(second).type, 0);
    fpass_view_destroy(&second);
    assert_int_equal(next_input(first).key, 'a');
    VIEW_OK(fpass_view_make_current(first));
    stage_show_colour(*state, RED);
    expect_on_screen(first, 0, 0, RED);
}

static fpass_view_scene after_mouse(fpass_view *view, Uint32 buttons, int notches) {
    Uint32 id = SDL_GetWindowID(current_window());
    SDL_Event move = {
        .motion = {
            .type = SDL_MOUSEMOTION, .windowID = id, .state = buttons, .xrel = 100, .yrel = 200}};
    SDL_Event wheel = {.wheel = {.type = SDL_MOUSEWHEEL, .windowID = id, .y = notches}};
    CHECK(SDL_PushEvent(&move) == 1 && SDL_PushEvent(&wheel) == 1);
    assert_int_equal(next_input(view).type, 0);
    fpass_view_scene scene = FPASS_INIT(fpass_view_scene);
    VIEW_OK(fpass_view_get_scene(view, &scene));
    return scene;
}

static void the_mouse_orbits_and_zooms_points(void **state) {
    stage *self = *state;
    CHECK(after_mouse(self->view, SDL_BUTTON_LMASK, 1).yaw == 0); /* No points yet. */
    stage_show_points(self, &(fpass_view_point){0}, 1);
    fpass_view_scene scene = after_mouse(self->view, 0, 1);
    CHECK(scene.yaw == 0 && scene.pitch == 0 && scene.distance < 2.9F);
    scene = after_mouse(self->view, SDL_BUTTON_LMASK, -1);
    CHECK(scene.yaw < -10 && scene.pitch > 10 && SDL_fabs(scene.distance - 3) < 1e-5);
    scene = after_mouse(self->view, SDL_BUTTON_LMASK, 100000);
    CHECK(scene.pitch == 90 && scene.distance > 0);
}

static void the_title_is_only_text(void **state) {
    const char *title = "100% \"caf\xc3\xa9\" %s %n";
    VIEW_OK(fpass_view_set_title(((stage *)*state)->view, title));
    assert_string_equal(SDL_GetWindowTitle(current_window()), title);
}

static void full_screen_comes_and_goes(void **state) {
    fpass_view *view = ((stage *)*state)->view;
    for (uint32_t wanted = 2; wanted-- > 0;) {
        VIEW_OK(fpass_view_set_fullscreen(view, wanted));
        assert_int_equal(stage_info(view).fullscreen, wanted);
        VIEW_OK(fpass_view_present(view));
    }
}

static void a_window_fits_the_desktop_in_its_own_shape(void **state) {
    fpass_view *view = ((stage *)*state)->view;
    SDL_Rect desktop;
    CHECK(SDL_GetDisplayUsableBounds(0, &desktop) == 0);
    VIEW_OK(fpass_view_resize(view, 16000, 1000));
    fpass_view_info info = stage_info(view);
    assert_int_equal(info.width, desktop.w);
    assert_in_range(info.height, desktop.w / 16, desktop.w / 16 + 1);
}

typedef struct slow_writer {
    Display *display;
    Window window;
    fpass_frame frame;
    bool saw_it_hidden;
} slow_writer;

static void *write_until_hidden(void *argument) {
    slow_writer *self = argument;
    for (int tries = 0; tries < 500 && !self->saw_it_hidden; tries++, usleep(10000)) {
        XWindowAttributes now;
        XGetWindowAttributes(self->display, self->window, &now);
        self->saw_it_hidden = now.map_state == IsUnmapped;
    }
    (void)fpass_write_cancel(self->frame.channel, &self->frame);
    return NULL;
}

static void the_window_goes_before_the_wait_for_a_writer(void **state) {
    stage *self = *state;
    SDL_SysWMinfo system;
    SDL_VERSION(&system.version);
    CHECK(SDL_GetWindowWMInfo(current_window(), &system));
    slow_writer writer = {XOpenDisplay(NULL), system.info.x11.window, FPASS_INIT(fpass_frame),
                          false};
    CHECK(writer.display);
    image black = image_create(FPASS_RGBA8, 4, 4);
    fpass_channel *channel = stage_send(self, &black);
    CHECK_OK(fpass_write_begin(channel, FPASS_NO_QUEUE, 0, &writer.frame));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, write_until_hidden, &writer) == 0);
    fpass_view_destroy(&self->view);
    pthread_join(thread, NULL);
    CHECK(writer.saw_it_hidden);
    fpass_channel_destroy(&channel);
    image_free(&black);
    XCloseDisplay(writer.display);
}

static void the_program_keeps_its_signals(void **state) {
    (void)state;
    struct sigaction action;
    CHECK(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}

int main(void) {
    if (!getenv("DISPLAY")) {
        print_message("skipped: set DISPLAY, or run this under xvfb-run\n");
        return 77;
    }
    /* A server resets when its last client leaves, and meanwhile turns the next window away. */
    Display *resident = XOpenDisplay(NULL);
    if (!resident) {
        print_error("cannot open the display %s\n", getenv("DISPLAY"));
        return 1;
    }
    unsetenv("WAYLAND_DISPLAY");
    unsetenv("SDL_VIDEODRIVER");
    stage_target = FPASS_VIEW_WINDOW;
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_server_gets_the_picture_and_the_overlay),
        STAGE_TEST(keys_arrive_in_order_under_their_names),
        STAGE_TEST(each_window_gets_its_own_events),
        STAGE_TEST(the_mouse_orbits_and_zooms_points),
        STAGE_TEST(the_title_is_only_text),
        STAGE_TEST(full_screen_comes_and_goes),
        STAGE_TEST(a_window_fits_the_desktop_in_its_own_shape),
        STAGE_TEST(the_window_goes_before_the_wait_for_a_writer),
        STAGE_TEST(the_program_keeps_its_signals),
    };
    int failed = cmocka_run_group_tests_name("windows", tests, NULL, NULL);
    failed += test_views() + test_images() + test_points();
    XCloseDisplay(resident);
    return failed != 0;
}
