/* Point clouds, and the camera. */
#include "view/stage.h"

#include <math.h>

enum { RED = 0xff0000, GREEN = 0x00ff00, BLUE = 0x0000ff, WHITE = 0xffffff };

static const fpass_view_point axes[] = {
    {1, 0, 0, 255, 0, 0, 255}, {0, 1, 0, 0, 255, 0, 255}, {0, 0, 1, 0, 0, 255, 255}};

/* At 90 degrees from a distance of 2, a unit at the centre's depth is 12 of the 48 rows. */
static void look(stage *self, fpass_view_scene scene) {
    scene.struct_size = sizeof scene;
    scene.field_of_view = 90;
    scene.distance = 2;
    VIEW_OK(fpass_view_set_scene(self->view, &scene));
}

static void expect_disc(const stage *self, uint32_t rgb, double x, double y, double diameter) {
    double sum_x = 0, sum_y = 0, count = stage_count(self, rgb);
    for (uint32_t row = 0; row < self->height; row++) {
        for (uint32_t column = 0; column < self->width; column++) {
            bool hit = stage_pixel(self, column, row) == rgb;
            sum_x += hit ? column + 0.5 : 0;
            sum_y += hit ? row + 0.5 : 0;
        }
    }
    double across = 2 * sqrt(count / M_PI);
    if (!(hypot(sum_x / count - x, sum_y / count - y) < 0.6 && fabs(across - diameter) < 0.5)) {
        FAIL("%06x is at (%.1f, %.1f) and %.1f wide, not at (%.1f, %.1f) and %.1f wide", rgb,
             sum_x / count, sum_y / count, across, x, y, diameter);
    }
}

static void points_land_where_the_camera_puts_them(void **state) {
    stage_show_colour(*state, WHITE);
    look(*state, (fpass_view_scene){.point_size = 6});
    stage_show_points(*state, axes, 3);
    expect_disc(*state, RED, 44, 24, 6);
    expect_disc(*state, GREEN, 32, 12, 6);
    expect_disc(*state, BLUE, 32, 24, 12);
    assert_int_equal(stage_count(*state, WHITE), 0);

    look(*state, (fpass_view_scene){.point_size = 6, .yaw = 90});
    stage_show_points(*state, axes, 3);
    expect_disc(*state, RED, 32, 24, 12);
    expect_disc(*state, BLUE, 20, 24, 6);

    look(*state, (fpass_view_scene){.point_size = 6, .pitch = 90});
    stage_show_points(*state, axes, 3);
    expect_disc(*state, GREEN, 32, 24, 12);
    expect_disc(*state, BLUE, 32, 36, 6);

    look(*state, (fpass_view_scene){.point_size = 6, .center = {1, 0, 0}});
    stage_show_points(*state, axes, 2);
    expect_disc(*state, RED, 32, 24, 6);
    expect_disc(*state, GREEN, 20, 12, 6);
    assert_int_equal(stage_count(*state, WHITE), 0);
}

static void the_nearest_point_hides_the_rest(void **state) {
    const fpass_view_point row[] = {{0, 0, -0.1F, 255, 0, 0, 255},
                                    {0, 0, 0.1F, 0, 255, 0, 0},
                                    {0, 0, -0.2F, 0, 0, 255, 255},
                                    {0, 0, 5, 255, 255, 255, 255}, /* Behind the camera. */
                                    {NAN, 0, INFINITY, 0, 0, 0, 255}};
    look(*state, (fpass_view_scene){.point_size = 8});
    stage_show_points(*state, row, COUNT_OF(row));
    assert_int_equal(stage_pixel(*state, 32, 24), GREEN);
    assert_int_equal(stage_count(*state, GREEN) + stage_count(*state, 0), 64 * 48);
}

static void the_smallest_points_never_vanish(void **state) {
    fpass_view_point line[10];
    for (size_t i = 0; i < COUNT_OF(line); i++) {
        float along = -1.5F + (float)i * 3.1F / 12;
        line[i] = (fpass_view_point){along, along, 0, 255, 0, 0, 255};
    }
    look(*state, (fpass_view_scene){.point_size = 0.1F});
    stage_show_points(*state, line, COUNT_OF(line));
    assert_int_equal(stage_count(*state, RED), COUNT_OF(line));
}

static void glowing_points_add_up_and_have_a_halo(void **state) {
    fpass_view_point heap[200];
    for (size_t i = 0; i < COUNT_OF(heap); i++) {
        heap[i] = (fpass_view_point){0, 0, 0, 255, 0, 0, 32};
    }
    look(*state, (fpass_view_scene){.style = FPASS_VIEW_POINTS_GLOW, .point_size = 8});
    stage_show_colour(*state, WHITE);
    stage_show_points(*state, heap, 1);
    uint32_t one = stage_pixel(*state, 32, 24);
    CHECK(one > stage_pixel(*state, 34, 24) && stage_pixel(*state, 0, 0) < 0x100000);
    stage_show_points(*state, heap, 2);
    uint32_t two = stage_pixel(*state, 32, 24);
    CHECK(two > one + 0x100000 && (two & 0xffff) == 0);

    stage_show_points(*state, heap, COUNT_OF(heap));
    CHECK(stage_pixel(*state, 32, 24) > 0xf00000);
    CHECK(stage_pixel(*state, 40, 24) > stage_pixel(*state, 60, 24) + 0x100000);

    look(*state,
         (fpass_view_scene){.style = FPASS_VIEW_POINTS_GLOW, .point_size = 8, .brightness = 2});
    stage_show_points(*state, heap, 1);
    assert_in_range(stage_pixel(*state, 32, 24), two - 0x10000, two + 0x10000);
    stage_show_points(*state, heap, 0);
    assert_int_equal(stage_count(*state, 0), 64 * 48);
}

static void a_scene_gets_defaults_and_checks(void **state) {
    fpass_view *view = ((stage *)*state)->view;
#define REFUSED(words, ...)                                                                        \
    VIEW_FAILS(fpass_view_set_scene(view, &FPASS_INIT(fpass_view_scene, __VA_ARGS__)),             \
               FPASS_ERROR_INVALID, words)
    REFUSED("style", .style = 2);
    REFUSED("distance", .distance = -1);
    REFUSED("point_size", .point_size = NAN);
    REFUSED("field_of_view", .field_of_view = 180);
    REFUSED("finite", .yaw = INFINITY);
    fpass_view_scene scene = FPASS_INIT(fpass_view_scene);
    VIEW_OK(fpass_view_get_scene(view, &scene));
    CHECK(scene.style == FPASS_VIEW_POINTS_SOLID && scene.point_size == 3 && scene.brightness == 1);
    CHECK(scene.distance == 3 && scene.field_of_view == 45 && scene.yaw == 0);
}

int test_points(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(points_land_where_the_camera_puts_them),
        STAGE_TEST(the_nearest_point_hides_the_rest),
        STAGE_TEST(the_smallest_points_never_vanish),
        STAGE_TEST(glowing_points_add_up_and_have_a_halo),
        STAGE_TEST(a_scene_gets_defaults_and_checks),
    };
    return cmocka_run_group_tests_name("points", tests, NULL, NULL);
}
