/* What fpass_send_framebuffer copies, and what it refuses. */
#include "contract/clutter.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 13, HEIGHT = 7, SAMPLES = 4, COLOUR_INDEX = 2 };

typedef enum holder {
    RENDERBUFFER,
    TEXTURE,
    SWIZZLED_TEXTURE,
    SAMPLED_RENDERBUFFER,
    SAMPLED_TEXTURE,
    LEVEL_OF_A_LAYER,
    HOLDERS
} holder;
typedef enum content {
    COLOURS,
    OPAQUE_COLOURS,
    SRGB_COLOURS,
    NORMALS,
    UNSIGNED_IDS,
    SIGNED_IDS,
    DEPTHS
} content;

typedef struct pairing {
    GLenum internal_format;
    content kind;
    int bits;
    fpass_format format;
} pairing;

static const pairing pairings[] = {{GL_RGBA8, COLOURS, 8, FPASS_RGBA8},
                                   {GL_R32UI, UNSIGNED_IDS, 32, FPASS_R32UI},
                                   {GL_DEPTH24_STENCIL8, DEPTHS, 24, FPASS_R32F},
                                   {GL_RGBA8, COLOURS, 8, FPASS_RGB8},
                                   {GL_RGB8, COLOURS, 8, FPASS_RGB8},
                                   {GL_RGBA8, COLOURS, 8, FPASS_RGBA32F},
                                   {GL_RGBA16F, COLOURS, 8, FPASS_RGBA8},
                                   {GL_SRGB8_ALPHA8, SRGB_COLOURS, 8, FPASS_RGBA8},
                                   {GL_RG16I, SIGNED_IDS, 16, FPASS_RG32I},
                                   {GL_R32I, SIGNED_IDS, 32, FPASS_R32I},
                                   {GL_RGBA8UI, UNSIGNED_IDS, 8, FPASS_RGBA8UI},
                                   {GL_DEPTH_COMPONENT16, DEPTHS, 16, FPASS_R32F},
                                   {GL_DEPTH_COMPONENT24, DEPTHS, 24, FPASS_R32F},
                                   {GL_DEPTH_COMPONENT32F, DEPTHS, 24, FPASS_R32F},
                                   {GL_DEPTH32F_STENCIL8, DEPTHS, 24, FPASS_R32F}};
static const pairing *const colours = &pairings[0], *const ids = &pairings[1],
                            *const depths = &pairings[2];

typedef struct scene {
    const pairing *pair;
    GLuint framebuffer, renderbuffer, texture;
    fpass_framebuffer source;
} scene;

static bool can_hold(holder kind, const pairing *pair) {
    bool integer = pair->kind == UNSIGNED_IDS || pair->kind == SIGNED_IDS;
    if (kind == SAMPLED_TEXTURE || (kind == SAMPLED_RENDERBUFFER && integer)) {
        return epoxy_gl_version() >= 31;
    }
    return true;
}

static void attach(scene *s, GLenum point, holder kind) {
    GLenum format = s->pair->internal_format;
    if (kind == RENDERBUFFER || kind == SAMPLED_RENDERBUFFER) {
        glGenRenderbuffers(1, &s->renderbuffer);
        glBindRenderbuffer(GL_RENDERBUFFER, s->renderbuffer);
        glRenderbufferStorageMultisample(GL_RENDERBUFFER, kind == RENDERBUFFER ? 0 : SAMPLES,
                                         format, WIDTH, HEIGHT);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, point, GL_RENDERBUFFER, s->renderbuffer);
        return;
    }
    GLenum target = kind == TEXTURE || kind == SWIZZLED_TEXTURE ? GL_TEXTURE_2D
                    : kind == SAMPLED_TEXTURE                   ? GL_TEXTURE_2D_MULTISAMPLE
                                                                : GL_TEXTURE_2D_ARRAY;
    glGenTextures(1, &s->texture);
    glBindTexture(target, s->texture);
    if (kind == LEVEL_OF_A_LAYER) {
        glTexStorage3D(target, 2, format, 2 * WIDTH, 2 * HEIGHT + 1, 3);
        glTexParameteri(target, GL_TEXTURE_BASE_LEVEL, s->pair == colours);
        glFramebufferTextureLayer(GL_FRAMEBUFFER, point, s->texture, 1, 2);
    } else {
        if (target == GL_TEXTURE_2D) {
            glTexStorage2D(target, 1, format, WIDTH, HEIGHT);
            glTexParameteri(target, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
            glTexParameteri(target, GL_TEXTURE_SWIZZLE_R, kind == TEXTURE ? GL_RED : GL_ONE);
        } else if (epoxy_is_desktop_gl()) {
            glTexImage2DMultisample(target, SAMPLES, format, WIDTH, HEIGHT, GL_TRUE);
        } else {
            glTexStorage2DMultisample(target, SAMPLES, format, WIDTH, HEIGHT, GL_TRUE);
        }
        glFramebufferTexture2D(GL_FRAMEBUFFER, point, target, s->texture, 0);
    }
    glBindTexture(target, 0);
}

/* Leaves it bound. Its read buffer is none, so the library must choose one and put that back. */
static scene scene_create(rig *r, const pairing *pair, holder kind) {
    side_use(r->writer);
    scene s = {.pair = pair};
    bool depth = pair->kind == DEPTHS;
    glGenFramebuffers(1, &s.framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, s.framebuffer);
    attach(&s, depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0 + COLOUR_INDEX, kind);
    glDrawBuffers(depth ? 1 : COLOUR_INDEX + 1,
                  (GLenum[]){GL_NONE, GL_NONE, GL_COLOR_ATTACHMENT0 + COLOUR_INDEX});
    glReadBuffer(GL_NONE);
    assert_int_equal(glCheckFramebufferStatus(GL_FRAMEBUFFER), GL_FRAMEBUFFER_COMPLETE);
    s.source = FPASS_INIT(fpass_framebuffer, .name = s.framebuffer,
                          .attachment = depth ? FPASS_ATTACHMENT_DEPTH : COLOUR_INDEX);
    return s;
}

static void scene_destroy(rig *r, scene *s) {
    side_use(r->writer);
    glBindFramebuffer(GL_FRAMEBUFFER, s->framebuffer);
    GLint read_buffer = -1;
    glGetIntegerv(GL_READ_BUFFER, &read_buffer);
    assert_int_equal(read_buffer, GL_NONE);
    glDeleteFramebuffers(1, &s->framebuffer);
    glDeleteRenderbuffers(1, &s->renderbuffer);
    glDeleteTextures(1, &s->texture);
    CHECK_GL();
}

/* Ids and colours use all of their bits, and depths are steps of 1/255. */
static double value_at(const pairing *pair, uint32_t x, uint32_t y, uint32_t channel) {
    uint32_t word = (x * 7919 + y * 104729 + channel * 1299709 + 1) * 0x9E3779B1U;
    if (pair->kind == UNSIGNED_IDS) {
        return word >> (32 - pair->bits);
    }
    if (pair->kind == SIGNED_IDS) {
        return (int32_t)word >> (32 - pair->bits);
    }
    if (pair->kind == NORMALS) {
        return (word >> 16) % 3 - 1.0;
    }
    if (pair->kind == OPAQUE_COLOURS && channel == 3) {
        return 1;
    }
    int bits = pair->kind == DEPTHS ? 8 : pair->bits;
    return (word >> (32 - bits)) / (double)((1 << bits) - 1);
}

/* OpenGL ES encodes what is cleared as sRGB, so those pixels keep to the curve's straight part,
 * and its end. */
static double stored_at(const pairing *pair, uint32_t x, uint32_t y, uint32_t channel) {
    double value = value_at(pair, x, y, channel);
    if (pair->kind != SRGB_COLOURS || !gl_contexts_are_es()) {
        return value;
    }
    return value > 0.8 ? 1 : value > 0.6 ? 188 / 255.0 : (int)(value * 16) / 255.0;
}

static float to_clear_with(const pairing *pair, double stored, uint32_t channel) {
    bool encoded = pair->kind == SRGB_COLOURS && gl_contexts_are_es() && channel < 3;
    return (float)(!encoded || stored == 1 ? stored : stored > 0.5 ? 0.5029 : stored / 12.92);
}

static void fill(const pairing *pair, GLint draw_buffer) {
    glEnable(GL_SCISSOR_TEST);
    for (uint32_t at = 0; at < WIDTH * HEIGHT; at++) {
        GLfloat reals[4];
        GLuint words[4];
        for (uint32_t channel = 0; channel < 4; channel++) {
            double stored = stored_at(pair, at % WIDTH, at / WIDTH, channel);
            reals[channel] = to_clear_with(pair, stored, channel);
            words[channel] = (GLuint)(int64_t)stored;
        }
        glScissor((GLint)at % WIDTH, (GLint)at / WIDTH, 1, 1);
        if (pair->kind == UNSIGNED_IDS) {
            glClearBufferuiv(GL_COLOR, draw_buffer, words);
        } else if (pair->kind == SIGNED_IDS) {
            glClearBufferiv(GL_COLOR, draw_buffer, (GLint *)words);
        } else if (pair->kind == COLOURS) { /* Mesa's glClearBuffer misses a pbuffer. */
            glClearColor(reals[0], reals[1], reals[2], reals[3]);
            glClear(GL_COLOR_BUFFER_BIT);
        } else {
            glClearBufferfv(pair->kind == DEPTHS ? GL_DEPTH : GL_COLOR,
                            pair->kind == DEPTHS ? 0 : draw_buffer, reals);
        }
    }
    glDisable(GL_SCISSOR_TEST);
    CHECK_GL();
}

static double sample_at(const plane_shape *shape, const void *rows, size_t index) {
    switch (shape->sample) {
    case FPASS_SAMPLE_U8:
        return ((const uint8_t *)rows)[index] / (shape->integer ? 1.0 : 255.0);
    case FPASS_SAMPLE_U32:
        return ((const uint32_t *)rows)[index];
    case FPASS_SAMPLE_I32:
        return ((const int32_t *)rows)[index];
    default:
        return ((const float *)rows)[index];
    }
}

/* The caller frees them. */
static void *next_rows(rig *r, fpass_frame *frame, plane_shape *shape) {
    CHECK_OK(rig_read_begin(r, PATIENCE, frame));
    *shape = pattern_shape(frame, 0);
    void *rows = side_download(r->reader, frame, shape);
    CHECK_OK(rig_read_end(r, frame));
    return rows;
}

static void check_next_frame(rig *r, const pairing *pair, const fpass_framebuffer *source) {
    bool flipped = source->flags & FPASS_FRAMEBUFFER_FLIP;
    double tolerance = pair->kind == DEPTHS ? 1.0 / (1 << pair->bits) + 2e-7 : 1e-6;
    fpass_frame frame;
    plane_shape shape;
    void *rows = next_rows(r, &frame, &shape);
    assert_int_equal(frame.meta.origin, flipped ? FPASS_ORIGIN_TOP : FPASS_ORIGIN_BOTTOM);
    assert_int_equal(frame.meta.tag, pair->internal_format);
    for (uint32_t at = 0; at < shape.width * shape.rows * shape.channels; at++) {
        uint32_t x = at / shape.channels % shape.width, y = at / shape.channels / shape.width;
        double expected =
            stored_at(pair, source->x + x, source->y + (flipped ? shape.rows - 1 - y : y),
                      at % shape.channels);
        double found = sample_at(&shape, rows, at);
        if (!(found >= expected - tolerance && found <= expected + tolerance)) {
            FAIL("0x%04x as format %d, flags %u, from %u: sample %u of (%u, %u) is %.9g, not %.9g",
                 pair->internal_format, pair->format, source->flags, source->x, at % shape.channels,
                 x, y, found, expected);
        }
    }
    free(rows);
}

static void create_for(rig *r, fpass_format format, uint32_t width, uint32_t height) {
    r->desc.format = format;
    r->desc.width = width;
    r->desc.height = height;
    r->desc.slots = r->desc.mode == FPASS_LATEST ? 3 : 1;
    rig_create(r);
}

static void send_and_check(rig *r, const pairing *pair, const fpass_framebuffer *source) {
    fpass_meta meta = {.tag = pair->internal_format};
    AMID_CLUTTER(r->writer, fpass_send_framebuffer(r->channel, PATIENCE, source, &meta));
    check_next_frame(r, pair, source);
}

static void send_from_each_holder(rig *r, const pairing *pair, bool part) {
    create_for(r, pair->format, part ? 9 : WIDTH, part ? 4 : HEIGHT);
    for (holder kind = 0; kind < HOLDERS; kind++) {
        side_use(r->writer);
        if (!can_hold(kind, pair)) {
            continue;
        }
        scene s = scene_create(r, pair, kind);
        fill(pair, COLOUR_INDEX);
        if (part) {
            s.source.x = 3;
            s.source.y = 2;
            s.source.width = r->desc.width;
            s.source.height = r->desc.height;
        }
        send_and_check(r, pair, &s.source);
        s.source.flags = FPASS_FRAMEBUFFER_FLIP;
        send_and_check(r, pair, &s.source);
        scene_destroy(r, &s);
    }
}

static void colour_ids_and_depth_arrive_either_way_up(rig *r) {
    for (const pairing *pair = colours; pair <= depths; pair++) {
        send_from_each_holder(r, pair, false);
    }
}

static void every_kind_of_attachment_arrives_whole_or_in_part(rig *r) {
    for (size_t i = 0; i < 2 * COUNT_OF(pairings); i++) {
        send_from_each_holder(r, &pairings[i / 2], i % 2);
    }
}

static void draw_over_half_of_the_samples(const char *type, const char *code) {
    GLuint program = gl_build_program_of(type, code), vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glUseProgram(program);
    glViewport(0, 0, WIDTH, HEIGHT);
    glEnable(GL_SAMPLE_COVERAGE);
    glSampleCoverage(0.5F, GL_FALSE);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDisable(GL_SAMPLE_COVERAGE);
    glUseProgram(0);
    glDeleteProgram(program);
    glDeleteVertexArrays(1, &vertex_array);
}

/* Half of each pixel's samples hold 200, and the others 0. Gives what arrives. */
static double resolve_two_values(rig *r, const pairing *pair, uint32_t flags) {
    create_for(r, pair->format, WIDTH, HEIGHT);
    scene s = scene_create(r, pair, SAMPLED_RENDERBUFFER);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0 + COLOUR_INDEX, GL_RENDERBUFFER,
                              0);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                              s.renderbuffer);
    glDrawBuffers(1, (GLenum[]){GL_COLOR_ATTACHMENT0});
    if (pair == ids) {
        glClearBufferuiv(GL_COLOR, 0, (GLuint[4]){0});
        draw_over_half_of_the_samples("uvec4", "void main() { colour = uvec4(200); }");
    } else {
        glClearBufferfv(GL_COLOR, 0, (GLfloat[4]){0});
        draw_over_half_of_the_samples("vec4", "void main() { colour = vec4(200.0 / 255.0); }");
    }
    s.source.attachment = 0;
    s.source.flags = flags;
    CHECK_OK(fpass_send_framebuffer(r->channel, PATIENCE, &s.source, NULL));
    fpass_frame frame;
    plane_shape shape;
    void *rows = next_rows(r, &frame, &shape);
    double found = sample_at(&shape, rows, (size_t)shape.channels * (WIDTH + 1));
    free(rows);
    scene_destroy(r, &s);
    return pair == ids ? found : 255 * found;
}

static void colours_are_averaged_and_ids_never(rig *r) {
    for (uint32_t flags = 0; flags <= FPASS_FRAMEBUFFER_FLIP; flags++) {
        assert_in_range(resolve_two_values(r, colours, flags) + 0.5, 99, 101);
        side_use(r->writer);
        if (can_hold(SAMPLED_RENDERBUFFER, ids)) {
            double id = resolve_two_values(r, ids, flags);
            CHECK(id == 0 || id == 200);
        }
    }
}

/* No frame has these formats, and OpenGL ES resolves samples only into their own. */
static void samples_of_rare_formats_are_resolved(rig *r) {
    static const pairing packed = {GL_RGB10_A2UI, UNSIGNED_IDS, 2, FPASS_RGBA32UI};
    static const pairing signed_fractions[] = {{GL_RGBA16_SNORM, COLOURS, 8, FPASS_RGBA8},
                                               {GL_RGBA16_SNORM, NORMALS, 1, FPASS_RGBA32F},
                                               {GL_RGBA8_SNORM, NORMALS, 1, FPASS_RGBA32F}};
    send_from_each_holder(r, &packed, false);
    side_use(r->writer);
    size_t count = gl_can_draw_signed_fractions() ? COUNT_OF(signed_fractions) : 0;
    for (size_t i = 0; i < 2 * count; i++) {
        send_from_each_holder(r, &signed_fractions[i / 2], i % 2);
    }
}

/* Each uses as many bits as all of its channels hold exactly. */
static void packed_colours_arrive(rig *r) {
    static const pairing packed[] = {{GL_R11F_G11F_B10F, OPAQUE_COLOURS, 1, FPASS_RGBA32F},
                                     {GL_RGB10_A2, COLOURS, 2, FPASS_RGBA32F},
                                     {GL_RGB10_A2, COLOURS, 2, FPASS_RGBA8},
                                     {GL_RGB565, OPAQUE_COLOURS, 1, FPASS_RGB8},
                                     {GL_RGB5_A1, COLOURS, 1, FPASS_RGBA8},
                                     {GL_RGBA4, COLOURS, 4, FPASS_RGBA8}};
    for (size_t i = 0; i < 2 * COUNT_OF(packed); i++) {
        send_from_each_holder(r, &packed[i / 2], i % 2);
    }
}

static void check_refused(rig *r, fpass_framebuffer source, const char *cause) {
    WITH_CLUTTER(r->writer, false, fpass_send_framebuffer(r->channel, PATIENCE, &source, NULL),
                 FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), cause);
}

/* Only some of the test's contexts have one. */
static void the_windows_own_framebuffer_arrives_or_is_said_to_be_missing(rig *r) {
    for (const pairing *pair = colours; pair <= depths; pair += depths - colours) {
        create_for(r, pair == colours ? FPASS_RGB8 : FPASS_R32F, WIDTH, HEIGHT);
        side_use(r->writer);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        fpass_framebuffer window = FPASS_INIT(
            fpass_framebuffer, .attachment = pair == colours ? 0 : FPASS_ATTACHMENT_DEPTH);
        if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
            check_refused(r, window, "no window");
            return;
        }
        fill(pair, 0);
        glViewport(0, 0, WIDTH, HEIGHT);
        send_and_check(r, pair, &window);
        side_use(r->writer);
        glViewport(0, 0, 16, 16);
        check_refused(r, window, "16x16");
        window.flags = FPASS_FRAMEBUFFER_FLIP;
        window.width = WIDTH;
        window.height = HEIGHT;
        send_and_check(r, pair, &window);
        window.attachment = 1;
        check_refused(r, window, "attachment 1");
    }
}

static void refuse_bad_sources(rig *r) {
    scene s = scene_create(r, colours, RENDERBUFFER);
    const struct {
        fpass_framebuffer source;
        const char *cause;
    } bad[] = {
        {{.name = 987654}, "not a framebuffer"},
        {{.attachment = 1}, "no colour attachment 1"},
        {{.attachment = 4000}, "no colour attachment 4000"},
        {{.attachment = -2}, "no colour attachment -2"},
        {{.attachment = FPASS_ATTACHMENT_DEPTH}, "no depth"},
        {{.attachment = COLOUR_INDEX, .flags = 8}, "flags"},
        {{.attachment = COLOUR_INDEX, .x = 1}, "empty"},
        {{.attachment = COLOUR_INDEX, .width = 5, .height = 5}, "5x5"},
        {{.attachment = COLOUR_INDEX, .x = 1, .width = WIDTH, .height = HEIGHT}, "not inside"},
        {{.attachment = COLOUR_INDEX, .y = UINT32_MAX, .width = WIDTH, .height = HEIGHT},
         "not inside"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        fpass_framebuffer source = bad[i].source;
        source.struct_size = sizeof source;
        source.name = source.name ? source.name : s.framebuffer;
        check_refused(r, source, bad[i].cause);
    }
    glBindRenderbuffer(GL_RENDERBUFFER, s.renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, WIDTH + 1, HEIGHT);
    check_refused(r, s.source, "14x7");
    glBindRenderbuffer(GL_RENDERBUFFER, s.renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 0, 0);
    check_refused(r, s.source, "incomplete");
    glBindRenderbuffer(GL_RENDERBUFFER, s.renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, WIDTH, HEIGHT);
    glBindFramebuffer(GL_FRAMEBUFFER, 0); /* Or the deletion would detach it. */
    glDeleteRenderbuffers(1, &s.renderbuffer);
    glEnable(GL_NONE); /* An error of the caller's, which must stay. */
    CHECK_STATUS(fpass_send_framebuffer(r->channel, PATIENCE, &s.source, NULL),
                 FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), "was deleted");
    assert_int_equal(glGetError(), GL_INVALID_ENUM);
    CHECK(!glIsRenderbuffer(s.renderbuffer));
    scene_destroy(r, &s);
}

/* GL copies only what all attachments cover. */
static void refuse_a_smaller_stencil_buffer(rig *r) {
    scene s = scene_create(r, colours, RENDERBUFFER);
    GLuint stencil;
    glGenRenderbuffers(1, &stencil);
    glBindRenderbuffer(GL_RENDERBUFFER, stencil);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_STENCIL_INDEX8, 4, 3);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT, GL_RENDERBUFFER, stencil);
    bool complete = glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    check_refused(r, s.source, complete ? "4x3" : "incomplete");
    glDeleteRenderbuffers(1, &stencil);
    scene_destroy(r, &s);
}

/* In LATEST the ring is full, so a write that began would drop a frame. */
static void a_refusal_loses_no_frame(rig *r) {
    r->desc.width = WIDTH;
    r->desc.height = HEIGHT;
    rig_create(r);
    uint32_t sent = r->desc.mode == FPASS_LATEST ? 4 : 1;
    for (uint32_t seed = 1; seed <= sent; seed++) {
        rig_write(r, seed);
    }
    refuse_bad_sources(r);
    refuse_a_smaller_stencil_buffer(r);
    rig_read(r, sent);
    fpass_frame frame;
    CHECK_OK(rig_write_begin(r, PATIENCE, &frame));
    assert_int_equal(frame.sequence, sent + 1);
    CHECK_OK(fpass_write_cancel(r->channel, &frame));
    assert_int_equal(rig_counters(r).written, sent);
}

static void a_kind_that_does_not_match_is_refused(rig *r) {
    const struct {
        const pairing *pair;
        fpass_format format;
        uint32_t depth;
        const char *cause;
    } bad[] = {{depths, FPASS_RGBA8, 0, "r32f"}, {depths, FPASS_R32UI, 0, "r32f"},
               {ids, FPASS_R32F, 0, "r32ui"},    {ids, FPASS_R32I, 0, "unsigned"},
               {ids, FPASS_R16UI, 0, "32 bits"}, {colours, FPASS_RGBA8UI, 0, "no integers"},
               {colours, FPASS_NV12, 0, "nv12"}, {colours, FPASS_RGBA8, 2, "volumes"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        r->desc.depth = bad[i].depth;
        create_for(r, bad[i].format, WIDTH, HEIGHT);
        scene s = scene_create(r, bad[i].pair, TEXTURE);
        check_refused(r, s.source, bad[i].cause);
        scene_destroy(r, &s);
        rig_write(r, 1);
        rig_read(r, 1);
    }
}

static void only_gl_has_framebuffers(rig *r) {
    rig_create(r);
    CHECK_STATUS(fpass_send_framebuffer(r->channel, 0, &FPASS_INIT(fpass_framebuffer), NULL),
                 FPASS_ERROR_INVALID);
    CHECK_CONTAINS(fpass_last_error(), "writer is CPU");
}

static bool gl_writes_on_each_route(const variant *v) {
    return gl_writes(v) && one_pair_for_each_side_and_route(v);
}

static bool gl_writes_to_the_host_or_by_shared(const variant *v) {
    return gl_writes(v) &&
           (v->reader == FPASS_API_CPU || (cuda_reads(v) && strcmp(v->route, "shared") == 0));
}

static bool cpu_writes_to_gl(const variant *v) {
    return v->writer == FPASS_API_CPU && gl_reads(v);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(colour_ids_and_depth_arrive_either_way_up, IN_FIFO | SURFACES, gl_writes),
        SUITE_TEST(every_kind_of_attachment_arrives_whole_or_in_part, IN_FIFO,
                   gl_writes_to_the_host_or_by_shared),
        SUITE_TEST(samples_of_rare_formats_are_resolved, IN_FIFO,
                   gl_writes_to_the_host_or_by_shared),
        SUITE_TEST(packed_colours_arrive, IN_FIFO, gl_writes_to_the_host_or_by_shared),
        SUITE_TEST(colours_are_averaged_and_ids_never, IN_FIFO, gl_writes_on_each_route),
        SUITE_TEST(the_windows_own_framebuffer_arrives_or_is_said_to_be_missing, IN_FIFO,
                   gl_writes_on_each_route),
        SUITE_TEST(a_refusal_loses_no_frame, IN_BOTH_MODES, gl_writes_on_each_route),
        SUITE_TEST(a_kind_that_does_not_match_is_refused, IN_FIFO,
                   gl_writes_to_the_host_or_by_shared),
        SUITE_TEST(only_gl_has_framebuffers, IN_FIFO, cpu_writes_to_gl),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
