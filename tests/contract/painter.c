/* The painter as a guest. The view's tests hold its colours against a reference in depth. */
#include "contract/clutter.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

/* The viewport is a part of the target, and the frame's four quarters differ. */
enum { SIDE = 24, LEFT = 5, BOTTOM = 3, WIDTH = 16, HEIGHT = 12, UNTOUCHED = 51 };

typedef struct canvas {
    GLuint framebuffer, textures[2];
    fpass_painter *painter;
    uint8_t pixels[SIDE][SIDE][4];
} canvas;

/* The second draw buffer must stay as it is. */
static void bind_target(canvas *c, GLenum format) {
    static const GLenum points[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
    memset(c->pixels, UNTOUCHED, sizeof c->pixels);
    glGenFramebuffers(1, &c->framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, c->framebuffer);
    glGenTextures(2, c->textures);
    for (int i = 0; i < 2; i++) {
        glBindTexture(GL_TEXTURE_2D, c->textures[i]);
        glTexImage2D(GL_TEXTURE_2D, 0, (GLint)format, SIDE, SIDE, 0,
                     format == GL_RGBA8UI ? GL_RGBA_INTEGER : GL_RGBA, GL_UNSIGNED_BYTE, c->pixels);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glFramebufferTexture2D(GL_FRAMEBUFFER, points[i], GL_TEXTURE_2D, c->textures[i], 0);
    }
    glDrawBuffers(2, points);
    glViewport(LEFT, BOTTOM, WIDTH, HEIGHT);
}

static void read_target(canvas *c, GLenum point) {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, c->framebuffer);
    glReadBuffer(point);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, c->pixels);
}

static void delete_target(canvas *c) {
    glDeleteFramebuffers(1, &c->framebuffer);
    glDeleteTextures(2, c->textures);
}

static canvas canvas_open(rig *r) {
    canvas c = {0};
    AMID_CLUTTER(r->reader, fpass_painter_create(r->reader->endpoint, &c.painter));
    return c;
}

/* Gives it a share, from 0 to 1, of the largest value that it holds. */
static void store(const plane_shape *shape, void *at, double share) {
    size_t bytes = shape->pixel_bytes / shape->channels;
    int bits = 8 * (int)bytes - (shape->sample >= FPASS_SAMPLE_I8);
    uint32_t word = (uint32_t)(share * (double)((UINT64_C(1) << bits) - 1) + 0.5);
    if (shape->sample == FPASS_SAMPLE_F32 || shape->sample == FPASS_SAMPLE_F16) {
        memcpy(&word, &(float){(float)share}, sizeof word);
        word = shape->sample == FPASS_SAMPLE_F16 ? (word >> 13) - (112 << 10) : word;
    }
    memcpy(at, &word, bytes);
}

/* Of red, green, blue or alpha, in a quarter; the first is the top left one. */
static double share_of(uint32_t quarter, uint32_t channel) {
    return 0.2 + 0.15 * ((quarter + 2 * channel) % 5);
}

/* YUV gets one colour everywhere: BT.601's full-range 200, 100, 50. */
static void send_quarters(rig *r) {
    static const double yuv[] = {124.2 / 255, 86.1 / 255, 182.1 / 255};
    fpass_frame frame;
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    bool blue_first = frame.format == FPASS_BGRA8 || frame.format == FPASS_BGR8;
    for (uint32_t i = 0; i < frame.planes; i++) {
        plane_shape shape = pattern_shape(&frame, i);
        for (uint32_t at = 0; at < shape.width * shape.rows * shape.channels; at++) {
            uint32_t channel = at % shape.channels, x = at / shape.channels % shape.width,
                     y = at / shape.channels / shape.width;
            uint32_t quarter = 2 * x / shape.width + 2 * (2 * y / shape.rows);
            char *pixel = (char *)frame.plane[i].data + y * frame.plane[i].pitch +
                          (size_t)x * shape.pixel_bytes;
            store(&shape, pixel + channel * shape.pixel_bytes / shape.channels,
                  frame.planes > 1
                      ? yuv[(i + channel) % 3]
                      : share_of(quarter, blue_first && channel < 3 ? 2 - channel : channel));
        }
    }
    frame.meta.range = FPASS_RANGE_FULL;
    CHECK_OK(rig_write_end(r, &frame));
}

static void paint_next(rig *r, canvas *c, GLenum target_format, uint32_t flags) {
    fpass_frame frame;
    CHECK_OK(rig_read_begin(r, PATIENCE, &frame));
    bind_target(c, target_format);
    WITH_CLUTTER(r->reader, true, fpass_painter_draw(c->painter, &frame, flags), FPASS_OK);
    CHECK_OK(rig_read_end(r, &frame));
    GLint second = GL_NONE;
    glBindFramebuffer(GL_FRAMEBUFFER, c->framebuffer);
    glGetIntegerv(GL_DRAW_BUFFER1, &second);
    assert_int_equal(second, GL_COLOR_ATTACHMENT1);
    read_target(c, GL_COLOR_ATTACHMENT1);
    assert_int_equal(c->pixels[BOTTOM + HEIGHT / 2][LEFT + WIDTH / 2][0], UNTOUCHED);
    read_target(c, GL_COLOR_ATTACHMENT0);
    delete_target(c);
}

static void check_only_painted(const canvas *c, int left, int width) {
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            bool inside = x >= left && x < left + width && y >= BOTTOM && y < BOTTOM + HEIGHT;
            assert_int_equal(c->pixels[y][x][3], inside ? 255 : UNTOUCHED);
        }
    }
}

static const uint8_t *corner(const canvas *c, uint32_t quarter) {
    return c->pixels[BOTTOM + (quarter < 2 ? HEIGHT - 1 : 0)][LEFT + (quarter % 2 ? WIDTH - 1 : 0)];
}

static void check_quarters(const rig *r, const canvas *c) {
    static const double orange[] = {200, 100, 50};
    fpass_frame frame = {.format = r->desc.format};
    uint32_t channels = pattern_shape(&frame, 0).channels;
    check_only_painted(c, LEFT, WIDTH);
    for (uint32_t i = 0; i < 4 * 3; i++) {
        uint32_t quarter = i / 3, channel = i % 3;
        double expected = pattern_planes(&frame) > 1 ? orange[channel]
                          : channels == 2 && channel == 2
                              ? 0
                              : 255 * share_of(quarter, channels == 1 ? 0 : channel);
        int found = corner(c, quarter)[channel];
        if (found < expected - 2 || found > expected + 2) {
            FAIL("format %d, quarter %u, channel %u is %d, not %.1f", r->desc.format, quarter,
                 channel, found, expected);
        }
    }
}

static void every_format_fills_the_viewport_in_its_colours(rig *r) {
    canvas c = canvas_open(r);
    FOR_EACH_IMAGE_FORMAT(r->desc.format) {
        if (rig_lacks_format(r)) {
            continue;
        }
        r->desc.width = r->desc.format % 2 ? WIDTH : 6;
        r->desc.height = r->desc.format % 2 ? HEIGHT : 10;
        rig_create(r);
        send_quarters(r);
        paint_next(r, &c, GL_RGBA8, 0);
        check_quarters(r, &c);
    }
    fpass_painter_destroy(&c.painter);
}

static void an_srgb_target_gets_the_same_bytes(rig *r) {
    canvas c = canvas_open(r);
    rig_create(r);
    send_quarters(r);
    paint_next(r, &c, GL_SRGB8_ALPHA8, 0);
    check_quarters(r, &c);
    fpass_painter_destroy(&c.painter);
}

static void a_signed_normalised_target_is_painted(rig *r) {
    canvas c = canvas_open(r);
    if (!gl_can_draw_signed_fractions()) {
        fpass_painter_destroy(&c.painter);
        skip();
    }
    rig_create(r);
    send_quarters(r);
    fpass_frame frame;
    CHECK_OK(rig_read_begin(r, PATIENCE, &frame));
    bind_target(&c, GL_RGBA8);
    glBindTexture(GL_TEXTURE_2D, c.textures[0]);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8_SNORM, SIDE, SIDE, 0, GL_RGBA, GL_BYTE, c.pixels);
    WITH_CLUTTER(r->reader, true, fpass_painter_draw(c.painter, &frame, 0), FPASS_OK);
    CHECK_OK(rig_read_end(r, &frame));
    glBindFramebuffer(GL_READ_FRAMEBUFFER, c.framebuffer);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_BYTE, c.pixels);
    for (uint32_t i = 0; i < 4 * 3; i++) {
        double expected = 127 * share_of(i / 3, i % 3);
        assert_in_range(corner(&c, i / 3)[i % 3], expected - 1, expected + 2);
    }
    delete_target(&c);
    fpass_painter_destroy(&c.painter);
}

static void a_picture_that_fits_keeps_its_shape(rig *r) {
    canvas c = canvas_open(r);
    r->desc.width = r->desc.height = 60;
    rig_create(r);
    send_quarters(r);
    paint_next(r, &c, GL_RGBA8, FPASS_PAINT_FIT);
    check_only_painted(&c, LEFT + (WIDTH - HEIGHT) / 2, HEIGHT);
    fpass_painter_destroy(&c.painter);
}

static void each_id_has_a_colour_of_its_own(rig *r) {
    canvas c = canvas_open(r);
    r->desc.format = FPASS_R32UI;
    r->desc.width = r->desc.height = 2;
    rig_create(r);
    uint32_t ids[] = {0, 1, 2, 1};
    CHECK_OK(fpass_send(r->channel, FPASS_NO_QUEUE, PATIENCE,
                        &FPASS_INIT(fpass_memory, .plane[0].data = ids), NULL));
    paint_next(r, &c, GL_RGBA8, FPASS_PAINT_IDS);
    assert_memory_equal(corner(&c, 0), "\0\0\0", 3);
    assert_memory_equal(corner(&c, 1), corner(&c, 3), 3);
    assert_memory_not_equal(corner(&c, 1), corner(&c, 2), 3);
    CHECK(corner(&c, 1)[0] > 50 && corner(&c, 2)[0] > 50);
    fpass_painter_destroy(&c.painter);
}

static void check_refused(rig *r, canvas *c, fpass_frame frame, uint32_t flags, const char *cause) {
    WITH_CLUTTER(r->reader, true, fpass_painter_draw(c->painter, &frame, flags),
                 FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), cause);
}

static void what_cannot_be_painted_is_refused(rig *r) {
    canvas c = canvas_open(r);
    rig_create(r);
    rig_write(r, 1);
    fpass_frame frame, odd[3];
    rig_await(r, 1, &frame);
    odd[0] = odd[1] = odd[2] = frame;
    odd[0].depth = 2;
    odd[1].format = FPASS_BUFFER;
    odd[2].plane[0].texture = 0;
    bind_target(&c, GL_RGBA8);
    check_refused(r, &c, odd[0], 0, "volume");
    check_refused(r, &c, odd[1], 0, "buffer");
    check_refused(r, &c, odd[2], 0, "texture");
    check_refused(r, &c, frame, 4, "flags");
    check_refused(r, &c, frame, FPASS_PAINT_IDS, "rgba8");
    glDeleteTextures(2, c.textures);
    check_refused(r, &c, frame, 0, "incomplete");
    delete_target(&c);
    bind_target(&c, GL_RGBA8UI);
    check_refused(r, &c, frame, 0, "integers");
    delete_target(&c);

    gl_context_use(NULL);
    CHECK_STATUS(fpass_painter_draw(c.painter, &frame, 0), FPASS_ERROR_CONTEXT);
    CHECK_OK(rig_read_end(r, &frame));
    fpass_painter_destroy(&c.painter);
    CHECK_STATUS(fpass_painter_draw(c.painter, &frame, 0), FPASS_ERROR_INVALID);
    CHECK_STATUS(fpass_painter_create(r->writer->endpoint, &c.painter), FPASS_ERROR_INVALID);
}

static void a_painter_follows_its_endpoint_and_may_outlive_it(rig *r) {
    rig_own_sides(r, NULL);
    canvas c = canvas_open(r);
    rig_create(r);
    CHECK_OK(fpass_gl_detach(r->reader->endpoint, PATIENCE));
    side_replace_context(r->reader);
    CHECK_OK(fpass_gl_attach(r->reader->endpoint));
    fpass_endpoint_destroy(&r->reader->endpoint);
    send_quarters(r);
    paint_next(r, &c, GL_RGBA8, 0);
    check_quarters(r, &c);
    fpass_channel_destroy(&r->channel);
    fpass_painter_destroy(&c.painter);
}

/* The frame came by the route, and need not be in GL's own memory. */
static void a_frame_is_painted_pixel_for_pixel(rig *r) {
    canvas c = canvas_open(r);
    r->desc.width = WIDTH;
    r->desc.height = HEIGHT;
    rig_create(r);
    rig_write(r, 5);
    paint_next(r, &c, GL_RGBA8, 0);
    uint8_t sent[HEIGHT][WIDTH][4];
    plane_shape shape = pattern_shape(&(fpass_frame){.width = WIDTH, .height = HEIGHT}, 0);
    pattern_fill(&shape, 5, sent, sizeof *sent);
    for (int at = 0; at < WIDTH * HEIGHT; at++) {
        assert_memory_equal(c.pixels[BOTTOM + HEIGHT - 1 - at / WIDTH][LEFT + at % WIDTH],
                            sent[at / WIDTH][at % WIDTH], 3);
    }
    fpass_painter_destroy(&c.painter);
}

static bool cpu_writes_to_gl(const variant *v) {
    return v->writer == FPASS_API_CPU && gl_reads(v);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(every_format_fills_the_viewport_in_its_colours, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(an_srgb_target_gets_the_same_bytes, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(a_signed_normalised_target_is_painted, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(a_picture_that_fits_keeps_its_shape, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(each_id_has_a_colour_of_its_own, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(what_cannot_be_painted_is_refused, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(a_painter_follows_its_endpoint_and_may_outlive_it, IN_FIFO, cpu_writes_to_gl),
        SUITE_TEST(a_frame_is_painted_pixel_for_pixel, IN_FIFO, gl_reads),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
