/* Images: colours, geometry and scaling. */
#include "support/random.h"
#include "view/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLACK = 0, RED = 0xff0000, GREEN = 0x00ff00, BLUE = 0x0000ff, WHITE = 0xffffff };

static void fill_with_noise(image *noisy, rng *random) {
    bool planar = noisy->layout.planes == 3 && noisy->meta.bit_depth;
    uint32_t mask = noisy->format == FPASS_P010 ? 0xffc0
                    : planar                    ? (1U << noisy->meta.bit_depth) - 1
                                                : 0xffff;
    for (uint32_t plane = 0; plane < noisy->layout.planes; plane++) {
        void *samples = noisy->planes[plane];
        for (size_t i = 0; i < image_plane_samples(noisy, plane); i++) {
            if (noisy->layout.sample == FPASS_SAMPLE_U8) {
                ((uint8_t *)samples)[i] = (uint8_t)rng_next(random);
            } else if (noisy->layout.sample == FPASS_SAMPLE_U16) {
                ((uint16_t *)samples)[i] = (uint16_t)(rng_next(random) & mask);
            } else if (noisy->layout.sample == FPASS_SAMPLE_F16) {
                ((uint16_t *)samples)[i] = (uint16_t)rng_between(random, 0x2c00, 0x3cff);
            } else {
                ((float *)samples)[i] = (float)rng_between(random, 0, 1200) / 1000 - 0.1F;
            }
        }
    }
}

static image random_image(fpass_format format, rng *random) {
    static const uint32_t depths[] = {0, 9, 10, 12, 16};
    image made = image_create(format, rng_between(random, 1, 40), rng_between(random, 1, 40));
    made.meta.matrix = (int32_t)rng_between(random, 0, 9);
    made.meta.range = (int32_t)rng_between(random, 0, 2);
    made.meta.siting = (int32_t)rng_between(random, 0, 6);
    made.meta.origin = (int32_t)rng_between(random, 0, 1);
    made.meta.rotation = 90 * (int32_t)rng_between(random, 0, 3);
    made.meta.bit_depth = depths[rng_between(random, 0, COUNT_OF(depths) - 1)];
    fill_with_noise(&made, random);
    return made;
}

static void expect_reference(const stage *self, const image *shown, double tolerance) {
    for (uint32_t i = 0; i < self->width * self->height; i++) {
        uint32_t x = i % self->width, y = i / self->width;
        double rgb[3];
        reference_colour(shown, (x + 0.5) / self->width, (y + 0.5) / self->height, rgb);
        for (size_t c = 0; c < 3; c++) {
            const fpass_meta *meta = &shown->meta;
            if (fabs(self->shot[4 * (size_t)i + c] - rgb[c]) > tolerance) {
                FAIL("%s %ux%u at %ux%u, matrix %d range %d siting %d origin %d rotation %d bits "
                     "%u: (%u, %u) is %06x, not %.1f %.1f %.1f",
                     shown->layout.name, shown->width, shown->height, self->width, self->height,
                     meta->matrix, meta->range, meta->siting, meta->origin, meta->rotation,
                     meta->bit_depth, x, y, stage_pixel(self, x, y), rgb[0], rgb[1], rgb[2]);
            }
        }
    }
}

static void fit_stage(stage *self, const image *shown, uint32_t zoom) {
    fpass_frame frame = FPASS_INIT(fpass_frame, .width = shown->width, .height = shown->height,
                                   .meta = shown->meta);
    uint32_t width, height;
    VIEW_OK(fpass_view_display_size(&frame, &width, &height));
    stage_resize(self, zoom * width, zoom * height);
}

/* Filters may round to 8 bits, and the matrices then magnify that. */
static void every_format_matches_the_reference(void **state) {
    rng random = rng_seeded("view formats");
    int rounds = stage_target == FPASS_VIEW_WINDOW ? 2 : 16;
    for (fpass_format format = 0; format < FPASS_BUFFER; format++) {
        for (int round = 0; round < rounds; round++) {
            image noisy = random_image(format, &random);
            uint32_t zoom = round % 4 == 1 ? 2 : 1;
            if (round % 4 == 3) {
                noisy.meta.aspect_num = 4;
                noisy.meta.aspect_den = 2;
            }
            bool filtered = round % 2 || noisy.layout.chroma_shift_x;
            fit_stage(*state, &noisy, zoom);
            stage_show(*state, &noisy);
            expect_reference(*state, &noisy, !filtered ? 0.7 : noisy.layout.planes > 1 ? 4.5 : 2);
            image_free(&noisy);
        }
    }
}

/* Puts `part` in the first rows and columns of `whole`. */
static void paste(const image *part, image *whole) {
    for (uint32_t plane = 0; plane < part->layout.planes; plane++) {
        size_t pixel = (size_t)part->layout.channels[plane] * part->layout.sample_bytes;
        size_t row = pixel * image_plane_width(part, plane);
        for (size_t y = 0; y < image_plane_height(part, plane); y++) {
            memcpy((char *)whole->planes[plane] + y * pixel * image_plane_width(whole, plane),
                   (const char *)part->planes[plane] + y * row, row);
        }
    }
}

static void nothing_past_a_crop_shows(void **state) {
    static const fpass_format formats[] = {FPASS_RGBA8, FPASS_NV12, FPASS_YUV422P16};
    stage *self = *state;
    rng random = rng_seeded("view crops");
    for (uint32_t round = 0; round < 12; round++) {
        image part = random_image(formats[round % COUNT_OF(formats)], &random);
        image whole = image_create(part.format, part.width + rng_between(&random, 0, 9),
                                   part.height + rng_between(&random, 0, 9));
        whole.meta = part.meta;
        fill_with_noise(&whole, &random);
        paste(&part, &whole);
        fit_stage(self, &part, 1 + round % 2);

        fpass_channel *channel = stage_send(self, &whole);
        fpass_frame frame = FPASS_INIT(fpass_frame);
        CHECK_OK(fpass_read_begin(channel, FPASS_NO_QUEUE, PATIENCE, &frame));
        fpass_frame cropped = frame;
        cropped.width = part.width;
        cropped.height = part.height;
        VIEW_OK(fpass_view_draw(self->view, &cropped));
        CHECK_OK(fpass_read_end(channel, &frame));
        fpass_channel_destroy(&channel);
        stage_shoot(self);
        expect_reference(self, &part, part.layout.planes > 1 ? 4.5 : 2);
        image_free(&part);
        image_free(&whole);
    }
}

static void rgba_is_exact_at_its_own_size(void **state) {
    stage *self = *state;
    bool fits = stage_target == FPASS_VIEW_OFFSCREEN; /* A desktop may be smaller. */
    rng random = rng_seeded("view exact");
    image noisy = image_create(FPASS_RGBA8, fits ? 1919 : 501, fits ? 1081 : 301);
    fill_with_noise(&noisy, &random);
    fit_stage(self, &noisy, 1);
    stage_show(self, &noisy);
    uint8_t *sent = noisy.planes[0];
    size_t bytes = image_plane_samples(&noisy, 0);
    for (size_t alpha = 3; alpha < bytes; alpha += 4) {
        sent[alpha] = 255;
    }
    CHECK(memcmp(sent, self->shot, bytes) == 0);
    image_free(&noisy);
}

/* The codes of the 75% colour bars that the standards publish. */
static void colour_bars_have_their_published_values(void **state) {
    static const struct {
        uint32_t width, height;
        int32_t matrix, range;
        uint8_t yuv[3];
        uint32_t rgb;
    } bars[] = {
        {64, 48, FPASS_MATRIX_BT709, 0, {168, 44, 136}, 0xbfbf00},
        {64, 48, FPASS_MATRIX_BT709, 0, {51, 109, 212}, 0xbf0000},
        {64, 48, FPASS_MATRIX_BT601, 0, {131, 156, 44}, 0x00bfbf},
        {64, 48, FPASS_MATRIX_BT601, 0, {35, 212, 114}, 0x0000bf},
        {64, 48, FPASS_MATRIX_BT601, FPASS_RANGE_FULL, {76, 85, 255}, RED},
        {720, 576, 0, 0, {112, 72, 58}, 0x00bf00},
        {1280, 544, 0, 0, {133, 63, 52}, 0x00bf00},
        {960, 720, 0, 0, {133, 63, 52}, 0x00bf00},
    };
    for (size_t i = 0; i < COUNT_OF(bars); i++) {
        image flat = image_create(FPASS_YUV420P, bars[i].width, bars[i].height);
        flat.meta = (fpass_meta){.matrix = bars[i].matrix, .range = bars[i].range};
        for (uint32_t plane = 0; plane < 3; plane++) {
            memset(flat.planes[plane], bars[i].yuv[plane], image_plane_samples(&flat, plane));
        }
        stage_show(*state, &flat);
        uint32_t shown = stage_pixel(*state, 32, 24);
        for (int shift = 0; shift < 24; shift += 8) {
            if (abs((int)(shown >> shift & 255) - (int)(bars[i].rgb >> shift & 255)) > 1) {
                FAIL("bar %zu is %06x, not %06x", i, shown, bars[i].rgb);
            }
        }
        image_free(&flat);
    }
}

static void corners_follow_origin_and_rotation(void **state) {
    static const struct {
        int32_t origin, rotation;
        uint32_t corners[4]; /* In reading order. */
    } cases[] = {
        {FPASS_ORIGIN_TOP, 0, {RED, GREEN, BLUE, WHITE}},
        {FPASS_ORIGIN_TOP, 90, {BLUE, RED, WHITE, GREEN}},
        {FPASS_ORIGIN_TOP, 180, {WHITE, BLUE, GREEN, RED}},
        {FPASS_ORIGIN_TOP, -90, {GREEN, WHITE, RED, BLUE}},
        {FPASS_ORIGIN_TOP, 449, {BLUE, RED, WHITE, GREEN}},
        {FPASS_ORIGIN_TOP, INT32_MIN, {GREEN, WHITE, RED, BLUE}}, /* 232 degrees */
        {FPASS_ORIGIN_BOTTOM, 0, {BLUE, WHITE, RED, GREEN}},
        {FPASS_ORIGIN_BOTTOM, 90, {RED, BLUE, GREEN, WHITE}},
    };
    image quarters = image_create(FPASS_RGB8, 2, 2);
    memcpy(quarters.planes[0], (uint8_t[]){255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255}, 12);
    stage_resize(*state, 32, 32);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        quarters.meta = (fpass_meta){.origin = cases[i].origin, .rotation = cases[i].rotation};
        stage_show(*state, &quarters);
        for (uint32_t corner = 0; corner < 4; corner++) {
            assert_int_equal(stage_pixel(*state, corner % 2 * 31, corner / 2 * 31),
                             cases[i].corners[corner]);
        }
    }
    image_free(&quarters);
}

static void bars_replace_the_last_picture(void **state) {
    image white = image_create(FPASS_R8, 72, 54);
    memset(white.planes[0], 255, image_plane_samples(&white, 0));
    white.meta = (fpass_meta){.aspect_num = 4, .aspect_den = 3};
    stage_show_colour(*state, RED);
    stage_show(*state, &white);
    assert_int_equal(stage_count(*state, WHITE), 64 * 36);
    assert_int_equal(stage_count(*state, BLACK), 64 * 12);
    assert_int_equal(stage_pixel(*state, 0, 5), BLACK);
    assert_int_equal(stage_pixel(*state, 0, 6), WHITE);

    white.meta.rotation = 90;
    stage_show(*state, &white);
    assert_int_equal(stage_count(*state, WHITE), 27 * 48);
    assert_int_equal(stage_pixel(*state, 17, 0), BLACK);
    assert_int_equal(stage_pixel(*state, 18, 0), WHITE);
    image_free(&white);
}

static void display_size_applies_aspect_and_then_rotation(void **state) {
    (void)state;
    fpass_frame frame = FPASS_INIT(fpass_frame, .width = 720, .height = 576,
                                   .meta = {.aspect_num = 64, .aspect_den = 45});
    uint32_t width, height;
    VIEW_OK(fpass_view_display_size(&frame, &width, &height));
    CHECK(width == 1024 && height == 576);
    frame.meta.rotation = 270;
    VIEW_OK(fpass_view_display_size(&frame, &width, &height));
    CHECK(width == 576 && height == 1024);
    frame.meta = (fpass_meta){.aspect_num = 1, .aspect_den = UINT32_MAX};
    VIEW_OK(fpass_view_display_size(&frame, &width, &height));
    CHECK(width == 1 && height == 576);
    frame.meta = (fpass_meta){.aspect_num = 5};
    VIEW_OK(fpass_view_display_size(&frame, &width, &height));
    CHECK(width == 720 && height == 576);
    frame.width = 0;
    VIEW_FAILS(fpass_view_display_size(&frame, &width, &height), FPASS_ERROR_INVALID, "no size");
}

/* One tap in the middle of each 8x8 block would miss the lines, which cover 15 of its pixels. */
static void shrinking_averages_fine_detail(void **state) {
    image grid = image_create(FPASS_R8, 8 * 64, 8 * 48);
    for (size_t i = 0; i < image_plane_samples(&grid, 0); i++) {
        ((uint8_t *)grid.planes[0])[i] = i % 8 == 0 || i / grid.width % 8 == 0 ? 255 : 0;
    }
    stage_show(*state, &grid);
    for (uint32_t i = 0; i < 64 * 48; i++) {
        assert_in_range(stage_pixel(*state, i % 64, i / 64) & 255, 59, 61);
    }
    image_free(&grid);
}

static void a_nan_spares_its_neighbours(void **state) {
    image floats = image_create(FPASS_R32F, 64, 48);
    for (size_t i = 0; i < image_plane_samples(&floats, 0); i++) {
        ((float *)floats.planes[0])[i] = i == 200 ? NAN : 1;
    }
    stage_show(*state, &floats);
    assert_in_range(stage_count(*state, WHITE), 64 * 48 - 1, 64 * 48);
    image_free(&floats);
}

static void a_bad_frame_is_refused_and_the_picture_stays(void **state) {
    stage *self = *state;
    stage_show_colour(self, GREEN);
    fpass_frame frame = FPASS_INIT(fpass_frame, .width = 4, .height = 4);
    VIEW_FAILS(fpass_view_draw(self->view, &frame), FPASS_ERROR_INVALID, "no GL texture");
    frame.format = FPASS_BUFFER;
    VIEW_FAILS(fpass_view_draw(self->view, &frame), FPASS_ERROR_INVALID, "no GL buffer");
    frame.format = -1;
    VIEW_FAILS(fpass_view_draw(self->view, &frame), FPASS_ERROR_INVALID, "format");
    VIEW_FAILS(fpass_view_draw(self->view, NULL), FPASS_ERROR_INVALID, "fpass_frame");

    image deep = image_create(FPASS_YUV420P16, 4, 4);
    deep.meta.bit_depth = 17;
    fpass_channel *channel = stage_send(self, &deep);
    VIEW_FAILS(fpass_view_show(self->view, channel, PATIENCE), FPASS_ERROR_INVALID, "bit_depth");
    fpass_channel_destroy(&channel);
    image_free(&deep);

    stage_shoot(self);
    assert_int_equal(stage_count(self, GREEN), 64 * 48);
}

int test_images(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(every_format_matches_the_reference),
        STAGE_TEST(nothing_past_a_crop_shows),
        STAGE_TEST(rgba_is_exact_at_its_own_size),
        STAGE_TEST(colour_bars_have_their_published_values),
        STAGE_TEST(corners_follow_origin_and_rotation),
        STAGE_TEST(bars_replace_the_last_picture),
        cmocka_unit_test(display_size_applies_aspect_and_then_rotation),
        STAGE_TEST(shrinking_averages_fine_detail),
        STAGE_TEST(a_nan_spares_its_neighbours),
        STAGE_TEST(a_bad_frame_is_refused_and_the_picture_stays),
    };
    return cmocka_run_group_tests_name("images", tests, NULL, NULL);
}
