/* A view under test, and what it shows. */
#ifndef FRAMEPASS_TESTS_VIEW_STAGE_H
#define FRAMEPASS_TESTS_VIEW_STAGE_H

#include "support/check.h"

#include <framepass/view.h>

#define VIEW_STATUS(call, expected) stage_check((call), (expected), #call, __FILE__, __LINE__)
#define VIEW_OK(call) VIEW_STATUS(call, FPASS_OK)
/* Expects that failure, and a sentence that holds `words`. */
#define VIEW_FAILS(call, expected, words)                                                          \
    (VIEW_STATUS(call, expected), CHECK_CONTAINS(fpass_view_last_error(), words))
void stage_check(fpass_status status, fpass_status expected, const char *call, const char *file,
                 int line);

typedef struct stage {
    fpass_view *view;
    fpass_endpoint *cpu;
    uint8_t *shot; /* The last screenshot, and its size. */
    uint32_t width, height;
} stage;

/* What stage_set_up opens. */
extern fpass_view_target stage_target;

/* For cmocka. The state is a stage of 64x48. */
int stage_set_up(void **state);
int stage_tear_down(void **state);
#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, stage_set_up, stage_tear_down)

fpass_view_info stage_info(fpass_view *view);
void stage_resize(stage *self, uint32_t width, uint32_t height);
void stage_shoot(stage *self);

/* An image in host memory, with tight rows. */
typedef struct image {
    fpass_format format;
    fpass_format_info layout;
    uint32_t width, height;
    fpass_meta meta;
    void *planes[FPASS_MAX_PLANES];
} image;

/* Zeroed. */
image image_create(fpass_format format, uint32_t width, uint32_t height);
void image_free(image *self);
uint32_t image_plane_width(const image *self, uint32_t plane);
uint32_t image_plane_height(const image *self, uint32_t plane);
size_t image_plane_samples(const image *self, uint32_t plane);

/* A channel to the view, in which the image waits. */
fpass_channel *stage_send(stage *self, const image *sent);
/* These send through a channel, show and take a screenshot. */
void stage_show(stage *self, const image *shown);
void stage_show_points(stage *self, const fpass_view_point *points, size_t count);
void stage_show_colour(stage *self, uint32_t rgb);

/* Of the last screenshot, as 0xRRGGBB. */
uint32_t stage_pixel(const stage *self, uint32_t x, uint32_t y);
uint32_t stage_count(const stage *self, uint32_t rgb);

/* Each runs a group of tests on stage_target, and gives how many failed. */
int test_images(void);
int test_points(void);
int test_views(void);

#endif
