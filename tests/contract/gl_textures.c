/* The textures that GL is lent, and those that a program brings. */
#include "contract/owned.h"
#include "support/gl_tools.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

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
    check_colour_bars(r, FPASS_RGB8, "012");
    if (!gl_contexts_are_es()) {
        check_colour_bars(r, FPASS_BGRA8, "2103");
        check_colour_bars(r, FPASS_BGR8, "210");
    }
}

/* A texture as some program has it: an internal format, and one parameter. */
typedef struct texture_kind {
    GLint internal_format;
    GLenum parameter;
    GLint value;
} texture_kind;

static const texture_kind unsized = {GL_RGBA, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR};

static void copy_texture_of_kind(rig *r, texture_kind kind) {
    bool sends = gl_writes(&r->variant);
    uint32_t seed = rng_next(&r->random);
    owned texture = owned_create(sends ? r->writer : r->reader, &r->desc, OWNED_IMAGE);
    plane_shape shape = pattern_shape(&texture.view, 0);
    void *pixels = check_allocate(shape.row_bytes * shape.rows);
    pattern_fill(&shape, sends ? seed : ~seed, pixels, shape.row_bytes);
    glBindTexture(GL_TEXTURE_2D, texture.view.plane[0].texture);
    glTexImage2D(GL_TEXTURE_2D, 0, kind.internal_format, (GLsizei)shape.width, (GLsizei)shape.rows,
                 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glTexParameteri(GL_TEXTURE_2D, kind.parameter, kind.value);
    free(pixels);

    if (!gl_contexts_are_es()) {
        glEnable(GL_FRAMEBUFFER_SRGB);
    }
    if (sends) {
        CHECK_OK(owned_send(r, &texture, &(fpass_meta){.tag = seed}));
    } else {
        rig_write(r, seed);
        CHECK_OK(owned_receive(r, &texture, NULL));
    }
    if (!gl_contexts_are_es()) {
        glDisable(GL_FRAMEBUFFER_SRGB);
    }
    assert_int_equal(texture_parameter(kind.parameter), kind.value);
    CHECK_GL();
    if (sends) {
        rig_read(r, seed);
    }
    owned_check(&texture, seed);
    owned_destroy(&texture);
}

static void level_zero_is_copied_unconverted_from_any_texture(rig *r) {
    const texture_kind kinds[] = {unsized,
                                  {GL_RGBA, GL_TEXTURE_MIN_FILTER, GL_LINEAR},
                                  {GL_RGBA8, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR},
                                  {GL_RGBA8, GL_TEXTURE_SWIZZLE_R, GL_BLUE},
                                  {GL_SRGB8_ALPHA8, GL_TEXTURE_MIN_FILTER, GL_LINEAR}};
    rig_create(r);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        copy_texture_of_kind(r, kinds[i]);
    }
}

static fpass_status receive_seed(rig *r, GLuint texture, uint32_t seed) {
    rig_write(r, seed);
    side_use(r->reader);
    fpass_memory memory =
        FPASS_INIT(fpass_memory, .api = FPASS_API_GL, .plane[0].texture = texture);
    fpass_status status = fpass_receive(r->channel, FPASS_NO_QUEUE, PATIENCE, &memory, NULL);
    CHECK_GL();
    return status;
}

static void level_zero_is_filled_whatever_the_base_level(rig *r) {
    rig_create(r);
    owned texture = owned_create(r->reader, &r->desc, OWNED_IMAGE);
    glBindTexture(GL_TEXTURE_2D, texture.view.plane[0].texture);
    glTexStorage2D(GL_TEXTURE_2D, 2, GL_RGBA8, (GLsizei)r->desc.width, (GLsizei)r->desc.height);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    CHECK_OK(receive_seed(r, texture.view.plane[0].texture, 7));
    assert_int_equal(texture_parameter(GL_TEXTURE_BASE_LEVEL), 1);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 0);
    owned_check(&texture, 7);
    owned_destroy(&texture);
}

/* It tells the same bits as GL_RGBA8. ES 3.0 tells nothing more, and there Mesa converts. */
static void a_bgra_texture_of_es_is_refused(rig *r) {
    rig_create(r);
    owned texture = owned_create(r->reader, &r->desc, OWNED_IMAGE);
    glBindTexture(GL_TEXTURE_2D, texture.view.plane[0].texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_BGRA, (GLsizei)r->desc.width, (GLsizei)r->desc.height, 0,
                 GL_BGRA, GL_UNSIGNED_BYTE, NULL);
    CHECK_GL();
    fpass_status expected = gl_can_ask_levels() ? FPASS_ERROR_INVALID : FPASS_OK;
    CHECK_STATUS(receive_seed(r, texture.view.plane[0].texture, 7), expected);
    if (expected == FPASS_OK) {
        owned_check(&texture, 7);
    } else {
        CHECK_CONTAINS(fpass_last_error(), "another format");
        rig_read(r, 7);
    }
    owned_destroy(&texture);
}

static bool es_reads(const variant *v) {
    return gl_contexts_are_es() && gl_reads(v);
}

static bool gl_writes_to_cuda(const variant *v) {
    return gl_writes(v) && cuda_reads(v);
}

static void an_unsized_texture_of_5000_by_5000_is_sent(rig *r) {
    r->desc.width = r->desc.height = 5000;
    r->desc.slots = 1;
    rig_create(r);
    copy_texture_of_kind(r, unsized);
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

static void a_signed_normalised_texture_is_refused(rig *r) {
    rig_create(r);
    side_use(r->writer);
    fpass_memory memory = FPASS_INIT(fpass_memory, .api = FPASS_API_GL);
    glGenTextures(1, &memory.plane[0].texture);
    glBindTexture(GL_TEXTURE_2D, memory.plane[0].texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8_SNORM, (GLsizei)r->desc.width, (GLsizei)r->desc.height,
                 0, GL_RGBA, GL_BYTE, NULL);
    CHECK_STATUS(fpass_send(r->channel, FPASS_NO_QUEUE, 0, &memory, NULL), FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), "signed normalised");
    CHECK_GL();
    glDeleteTextures(1, &memory.plane[0].texture);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(textures_are_linear_and_clamped, IN_FIFO, gl_reads),
        SUITE_TEST(a_shader_sees_true_colours_and_row_zero_first, IN_FIFO, gl_reads),
        SUITE_TEST(level_zero_is_copied_unconverted_from_any_texture, IN_FIFO, with_gl),
        SUITE_TEST(level_zero_is_filled_whatever_the_base_level, IN_FIFO, gl_reads),
        SUITE_TEST(a_bgra_texture_of_es_is_refused, IN_FIFO, es_reads),
        SUITE_TEST(names_that_are_no_texture_or_buffer_are_refused, IN_FIFO, gl_writes),
        SUITE_TEST(a_signed_normalised_texture_is_refused, IN_FIFO, gl_writes),
        SUITE_TEST(an_unsized_texture_of_5000_by_5000_is_sent, IN_FIFO, gl_writes_to_cuda),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
