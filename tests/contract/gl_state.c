/* The library as a guest in a GL context, and what GL code may do with its frames. */
#include "contract/owned.h"
#include "support/gl_tools.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    GLenum name;
    GLint value;
} odd_stores[] = {
    {GL_PACK_ALIGNMENT, 8},      {GL_UNPACK_ALIGNMENT, 8},  {GL_PACK_ROW_LENGTH, 13},
    {GL_UNPACK_ROW_LENGTH, 301}, {GL_PACK_SKIP_PIXELS, 3},  {GL_UNPACK_SKIP_PIXELS, 5},
    {GL_PACK_SKIP_ROWS, 2},      {GL_UNPACK_SKIP_ROWS, 7},  {GL_PACK_SKIP_IMAGES, 1},
    {GL_UNPACK_SKIP_IMAGES, 2},  {GL_PACK_IMAGE_HEIGHT, 9}, {GL_UNPACK_IMAGE_HEIGHT, 11},
    {GL_PACK_SWAP_BYTES, 1},     {GL_UNPACK_SWAP_BYTES, 1}, {GL_PACK_LSB_FIRST, 1},
    {GL_UNPACK_LSB_FIRST, 1}};

static const GLenum buffer_targets[] = {GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER,
                                        GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL_ARRAY_BUFFER};
static const GLenum switches[] = {GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD, GL_BLEND,
                                  GL_FRAMEBUFFER_SRGB};
static const GLenum bindings[] = {GL_PIXEL_PACK_BUFFER_BINDING,
                                  GL_PIXEL_UNPACK_BUFFER_BINDING,
                                  GL_COPY_READ_BUFFER,
                                  GL_COPY_WRITE_BUFFER,
                                  GL_ARRAY_BUFFER_BINDING,
                                  GL_TEXTURE_BINDING_2D,
                                  GL_ACTIVE_TEXTURE,
                                  GL_READ_FRAMEBUFFER_BINDING,
                                  GL_DRAW_FRAMEBUFFER_BINDING,
                                  GL_VERTEX_ARRAY_BINDING,
                                  GL_CURRENT_PROGRAM,
                                  GL_CLAMP_READ_COLOR};

/* The state that a toolkit left behind. */
typedef struct clutter {
    GLuint buffers[COUNT_OF(buffer_targets)], query_buffer, texture, framebuffers[2], timer;
    GLint bound[COUNT_OF(bindings)];
} clutter;

static GLint integer(GLenum name) {
    GLint value = -1;
    glGetIntegerv(name, &value);
    return value;
}

static clutter make_clutter(side *end) {
    clutter made = {0};
    if (end->api != FPASS_API_GL) {
        return made;
    }
    side_use(end);
    for (size_t i = 0; i < COUNT_OF(odd_stores); i++) {
        glPixelStorei(odd_stores[i].name, odd_stores[i].value);
    }
    glGenBuffers(COUNT_OF(made.buffers), made.buffers);
    for (size_t i = 0; i < COUNT_OF(buffer_targets); i++) {
        glBindBuffer(buffer_targets[i], made.buffers[i]);
        glBufferData(buffer_targets[i], 16, NULL, GL_STATIC_DRAW);
    }
    if (epoxy_has_gl_extension("GL_ARB_query_buffer_object")) {
        made.query_buffer = made.buffers[0];
        glBindBuffer(GL_QUERY_BUFFER, made.query_buffer);
    }
    glActiveTexture(GL_TEXTURE3);
    glGenTextures(1, &made.texture);
    glBindTexture(GL_TEXTURE_2D, made.texture);
    glGenFramebuffers(2, made.framebuffers);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, made.framebuffers[0]);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, made.framebuffers[1]);
    glScissor(0, 0, 1, 1);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glClampColor(GL_CLAMP_READ_COLOR, GL_TRUE);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        glEnable(switches[i]);
    }
    glGenQueries(1, &made.timer);
    glBeginQuery(GL_TIME_ELAPSED, made.timer);
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        made.bound[i] = integer(bindings[i]);
    }
    CHECK_GL();
    return made;
}

static void check_and_clear_clutter(side *end, const clutter *made) {
    if (end->api != FPASS_API_GL) {
        return;
    }
    side_use(end);
    CHECK_GL();
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        assert_int_equal(integer(bindings[i]), made->bound[i]);
    }
    if (made->query_buffer) {
        assert_int_equal(integer(GL_QUERY_BUFFER_BINDING), made->query_buffer);
    }
    for (size_t i = 0; i < COUNT_OF(odd_stores); i++) {
        GLenum name = odd_stores[i].name;
        assert_int_equal(integer(name), odd_stores[i].value);
        glPixelStorei(name, name == GL_PACK_ALIGNMENT || name == GL_UNPACK_ALIGNMENT ? 4 : 0);
    }
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        CHECK(glIsEnabled(switches[i]));
        glDisable(switches[i]);
    }
    glEndQuery(GL_TIME_ELAPSED);
    glDeleteQueries(1, &made->timer);
    glDeleteBuffers(COUNT_OF(made->buffers), made->buffers);
    glDeleteTextures(1, &made->texture);
    glDeleteFramebuffers(2, made->framebuffers);
    glActiveTexture(GL_TEXTURE0);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glClampColor(GL_CLAMP_READ_COLOR, GL_FIXED_ONLY);
    CHECK_GL();
}

#define AMID_CLUTTER(end, call)                                                                    \
    do {                                                                                           \
        clutter made = make_clutter(end);                                                          \
        CHECK_OK(call);                                                                            \
        check_and_clear_clutter(end, &made);                                                       \
    } while (0)

static side *gl_side(rig *r) {
    return gl_reads(&r->variant) ? r->reader : r->writer;
}

static void lend_amid_clutter(rig *r) {
    fpass_frame frame;
    AMID_CLUTTER(r->writer, rig_write_begin(r, PATIENCE, &frame));
    side_fill(r->writer, &frame, 1);
    AMID_CLUTTER(r->writer, rig_write_end(r, &frame));
    AMID_CLUTTER(r->reader, rig_read_begin(r, PATIENCE, &frame));
    side_check(r->reader, &frame, 1);
    AMID_CLUTTER(r->reader, rig_read_end(r, &frame));
}

static void copy_amid_clutter(rig *r, owned_layout layout) {
    owned source =
        owned_create(r->writer, &r->desc, gl_writes(&r->variant) ? layout : OWNED_PADDED);
    owned target = owned_create(r->reader, &r->desc, gl_reads(&r->variant) ? layout : OWNED_PADDED);
    side_fill(r->writer, &source.view, 2 + layout);
    AMID_CLUTTER(r->writer, owned_send(r, &source, NULL));
    AMID_CLUTTER(r->reader, owned_receive(r, &target, NULL));
    owned_check(&target, 2 + layout);
    owned_destroy(&source);
    owned_destroy(&target);
}

static void a_toolkits_state_neither_matters_nor_changes(rig *r) {
    static const fpass_format formats[] = {FPASS_P010, FPASS_BGR8, FPASS_RGBA32F, FPASS_BUFFER};
    r->desc.slots = 1;
    r->desc.bytes = 999;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        r->desc.format = formats[i];
        AMID_CLUTTER(gl_side(r), rig_try_create(r));
        lend_amid_clutter(r);
        copy_amid_clutter(r, OWNED_PADDED);
        if (r->desc.format != FPASS_BUFFER) {
            copy_amid_clutter(r, OWNED_IMAGE);
        }
    }
}

static void set_pixel_transfer(side *end, float scale, float bias) {
    if (end->api == FPASS_API_GL) {
        side_use(end);
        glPixelTransferf(GL_RED_SCALE, scale);
        glPixelTransferf(GL_GREEN_BIAS, bias);
    }
}

static void a_compatibility_context_works_whatever_its_pixel_transfer(rig *r) {
    rig_own_sides(r, &(side_options){.profile = GL_PROFILE_COMPATIBILITY});
    rig_create(r);
    lend_amid_clutter(r);
    copy_amid_clutter(r, OWNED_IMAGE);

    set_pixel_transfer(r->writer, 0.5F, 0.25F);
    set_pixel_transfer(r->reader, 0.5F, 0.25F);
    rig_write(r, 3);
    fpass_frame frame;
    rig_await(r, 3, &frame);
    side_tally(r->reader, &frame, 3);
    CHECK_OK(rig_read_end(r, &frame));
    float scale = 0;
    side_use(gl_side(r));
    glGetFloatv(GL_RED_SCALE, &scale);
    CHECK(scale == 0.5F);
    set_pixel_transfer(r->reader, 1, 0);
    assert_int_equal(side_wrong_pixels(r->reader), 0);
}

static void raise_error(side *end) {
    if (end->api == FPASS_API_GL) {
        side_use(end);
        glEnable(GL_TEXTURE_BINDING_2D);
    }
}

static void check_error_is_pending(side *end) {
    if (end->api == FPASS_API_GL) {
        side_use(end);
        assert_int_equal(glGetError(), GL_INVALID_ENUM);
        CHECK_GL();
    }
}

static void frames_leave_the_programs_gl_error_pending(rig *r) {
    r->desc.slots = 1;
    raise_error(gl_side(r));
    rig_create(r);
    rig_write(r, 1);
    rig_read(r, 1);

    fpass_frame frame;
    raise_error(r->writer);
    raise_error(r->reader);
    rig_write(r, 2);
    rig_await(r, 2, &frame);
    CHECK_OK(rig_read_end(r, &frame));
    check_error_is_pending(r->writer);
    check_error_is_pending(r->reader);
}

static GLint texture_parameter(GLenum name) {
    GLint value = 0;
    glGetTexParameteriv(GL_TEXTURE_2D, name, &value);
    return value;
}

static void textures_are_linear_and_clamped(rig *r) {
    fpass_frame frame;
    r->desc.format = FPASS_YUV420P;
    rig_create(r);
    rig_write(r, 1);
    rig_await(r, 1, &frame);
    for (uint32_t i = 0; i < frame.planes; i++) {
        glBindTexture(GL_TEXTURE_2D, frame.plane[i].texture);
        assert_int_equal(texture_parameter(GL_TEXTURE_MIN_FILTER), GL_LINEAR);
        assert_int_equal(texture_parameter(GL_TEXTURE_MAG_FILTER), GL_LINEAR);
        assert_int_equal(texture_parameter(GL_TEXTURE_WRAP_S), GL_CLAMP_TO_EDGE);
        assert_int_equal(texture_parameter(GL_TEXTURE_WRAP_T), GL_CLAMP_TO_EDGE);
    }
    glBindTexture(GL_TEXTURE_2D, 0);
    CHECK_OK(rig_read_end(r, &frame));
}

enum { BARS = 8 };

/* What a shader sees in the bottom row of a texture, as RGBA. */
static void sample_bars(GLuint texture, uint8_t seen[BARS][4]) {
    GLuint program =
        gl_build_program("uniform sampler2D frame;\n"
                         "void main() { colour = texelFetch(frame, ivec2(gl_FragCoord.xy), 0); }");
    GLuint target, framebuffer, vertex_array;
    glGenRenderbuffers(1, &target);
    glBindRenderbuffer(GL_RENDERBUFFER, target);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, BARS, 1);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glUseProgram(program);
    glBindTexture(GL_TEXTURE_2D, texture);
    glViewport(0, 0, BARS, 1);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glReadPixels(0, 0, BARS, 1, GL_RGBA, GL_UNSIGNED_BYTE, seen);
    glBindTexture(GL_TEXTURE_2D, 0);
    glDeleteProgram(program);
    glDeleteVertexArrays(1, &vertex_array);
    glDeleteFramebuffers(1, &framebuffer);
    glDeleteRenderbuffers(1, &target);
}

/* The first row holds the bars, and the second is black. */
static void check_colour_bars(rig *r, fpass_format format, const char *order) {
    size_t channels = strlen(order);
    uint8_t bars[BARS][4], seen[BARS][4], rows[2 * BARS * 4] = {0};
    for (size_t bar = 0; bar < BARS; bar++) {
        memcpy(bars[bar], (uint8_t[]){bar & 1 ? 250 : 1, bar & 2 ? 200 : 2, bar & 4 ? 150 : 3, 255},
               4);
        for (size_t i = 0; i < channels; i++) {
            rows[bar * channels + i] = bars[bar][order[i] - '0'];
        }
    }
    r->desc.format = format;
    r->desc.width = BARS;
    r->desc.height = 2;
    rig_create(r);
    side_use(r->writer);
    CHECK_OK(fpass_send(r->channel, r->writer->queue, PATIENCE,
                        &FPASS_INIT(fpass_memory, .plane[0].data = rows), NULL));
    fpass_frame frame;
    CHECK_OK(rig_read_begin(r, PATIENCE, &frame));
    sample_bars(frame.plane[0].texture, seen);
    CHECK_OK(rig_read_end(r, &frame));
    assert_memory_equal(seen, bars, sizeof bars);
}

static void a_shader_sees_true_colours_and_row_zero_first(rig *r) {
    check_colour_bars(r, FPASS_RGBA8, "0123");
    check_colour_bars(r, FPASS_BGRA8, "2103");
    check_colour_bars(r, FPASS_RGB8, "012");
    check_colour_bars(r, FPASS_BGR8, "210");
}

/* Render targets are often sRGB. Their bytes travel as they are. */
static void an_srgb_texture_is_sent_unconverted(rig *r) {
    rig_create(r);
    owned source = owned_create(r->writer, &r->desc, OWNED_IMAGE);
    plane_shape shape = pattern_shape(&source.view, 0);
    void *pixels = check_allocate(shape.row_bytes * shape.rows);
    pattern_fill(&shape, 5, pixels, shape.row_bytes);
    glBindTexture(GL_TEXTURE_2D, source.view.plane[0].texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, (GLsizei)shape.width, (GLsizei)shape.rows, 0,
                 GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glBindTexture(GL_TEXTURE_2D, 0);
    free(pixels);
    AMID_CLUTTER(r->writer, owned_send(r, &source, &(fpass_meta){.tag = 5}));
    rig_read(r, 5);
    owned_destroy(&source);
}

static void names_that_are_no_texture_or_buffer_are_refused(rig *r) {
    rig_create(r);
    side_use(r->writer);
    GLuint empty;
    glGenTextures(1, &empty);
    glBindTexture(GL_TEXTURE_2D, empty);
    glBindTexture(GL_TEXTURE_2D, 0);
    const fpass_plane planes[] = {{.texture = empty}, {.texture = 987654}, {.buffer = 987654}};
    for (size_t i = 0; i < COUNT_OF(planes); i++) {
        fpass_memory memory = FPASS_INIT(fpass_memory, .api = FPASS_API_GL, .plane[0] = planes[i]);
        CHECK_STATUS(fpass_send(r->channel, FPASS_NO_QUEUE, 0, &memory, NULL), FPASS_ERROR_INVALID);
        CHECK_GL();
    }
    glDeleteTextures(1, &empty);
    rig_write(r, 1);
    rig_read(r, 1);
}

static bool gl_with_cpu_or_on_one_gpu(const variant *v) {
    return with_gl(v) && (!on_staged(v) || !(compute_writes(v) || compute_reads(v)));
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(a_toolkits_state_neither_matters_nor_changes, IN_FIFO, with_gl),
        SUITE_TEST(frames_leave_the_programs_gl_error_pending, IN_FIFO, with_gl),
        SUITE_TEST(textures_are_linear_and_clamped, IN_FIFO, gl_reads),
        SUITE_TEST(a_shader_sees_true_colours_and_row_zero_first, IN_FIFO, gl_reads),
        SUITE_TEST(an_srgb_texture_is_sent_unconverted, IN_FIFO, gl_writes),
        SUITE_TEST(names_that_are_no_texture_or_buffer_are_refused, IN_FIFO, gl_writes),
        SUITE_TEST(a_compatibility_context_works_whatever_its_pixel_transfer, IN_FIFO,
                   gl_with_cpu_or_on_one_gpu),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
