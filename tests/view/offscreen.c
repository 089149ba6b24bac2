/* The view's tests with no display. */
#include "view/stage.h"

#include <stdlib.h>

static void count_warning(void *user, fpass_log_level level, const char *message) {
    *(int *)user += level == FPASS_LOG_WARNING && message[0];
}

static void with_no_display_the_default_is_offscreen(void **state) {
    (void)state;
    fpass_view *view;
    VIEW_FAILS(fpass_view_open(&FPASS_INIT(fpass_view_desc, .target = FPASS_VIEW_WINDOW), &view),
               FPASS_ERROR_UNAVAILABLE, "DISPLAY");
    VIEW_OK(fpass_view_open(NULL, &view));
    VIEW_OK(fpass_view_set_title(view, "unseen"));
    VIEW_OK(fpass_view_set_fullscreen(view, 1));
    VIEW_OK(fpass_view_set_vsync(view, 1));
    VIEW_STATUS(fpass_view_poll(view, &FPASS_INIT(fpass_view_event)), FPASS_AGAIN);
    fpass_view_info info = stage_info(view);
    CHECK(info.target == FPASS_VIEW_OFFSCREEN && info.width == 1280 && info.height == 720);
    CHECK(!info.fullscreen && !info.vsync && !info.refresh_hz);
    fpass_view_destroy(&view);
}

static void a_display_that_cannot_open_is_a_warning(void **state) {
    (void)state;
    int warnings = 0;
    fpass_view *view;
    setenv("DISPLAY", "not a display", 1);
    fpass_status status =
        fpass_view_open(&FPASS_INIT(fpass_view_desc, .log = {count_warning, &warnings}), &view);
    unsetenv("DISPLAY");
    VIEW_OK(status);
    CHECK(stage_info(view).target == FPASS_VIEW_OFFSCREEN && warnings == 1);
    fpass_view_destroy(&view);
}

int main(void) {
    unsetenv("DISPLAY");
    unsetenv("WAYLAND_DISPLAY");
    unsetenv("SDL_VIDEODRIVER");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_display_the_default_is_offscreen),
        cmocka_unit_test(a_display_that_cannot_open_is_a_warning),
    };
    int failed = cmocka_run_group_tests_name("offscreen", tests, NULL, NULL);
    return failed + test_views() + test_images() + test_points() != 0;
}
