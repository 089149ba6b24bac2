/* The library as a guest in a GL context. */
#include "contract/owned.h"
#include "support/gl_tools.h"
#include "support/suite.h"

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

/* Of image units and storage blocks 0 and 1. */
static const GLenum compute_bindings[] = {
    GL_IMAGE_BINDING_NAME,          GL_IMAGE_BINDING_ACCESS,
    GL_IMAGE_BINDING_FORMAT,        GL_SHADER_STORAGE_BUFFER_BINDING,
    GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE};

/* The state that a toolkit left behind. */
typedef struct clutter {
    GLuint buffers[COUNT_OF(buffer_targets)], query_buffer, texture, framebuffers[2], timer;
    GLint bound[COUNT_OF(bindings)];
    bool has_compute;
    GLint compute_bound[COUNT_OF(compute_bindings)][2];
} clutter;

static GLint integer(GLenum name) {
    GLint value = -1;
    glGetIntegerv(name, &value);
    return value;
}

static void read_compute_bindings(GLint bound[][2]) {
    for (size_t i = 0; i < COUNT_OF(compute_bindings); i++) {
        glGetIntegeri_v(compute_bindings[i], 0, &bound[i][0]);
        glGetIntegeri_v(compute_bindings[i], 1, &bound[i][1]);
    }
}

static void make_compute_clutter(clutter *made) {
    made->has_compute = true;
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RG16F, 2, 2);
    for (GLuint unit = 0; unit < 2; unit++) {
        glBindImageTexture(unit, made->texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_RG16F);
        glBindBufferRange(GL_SHADER_STORAGE_BUFFER, unit, made->buffers[unit], 256, 128);
    }
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, made->buffers[2]);
    read_compute_bindings(made->compute_bound);
}

static void check_compute_clutter(const clutter *made) {
    GLint bound[COUNT_OF(compute_bindings)][2];
    read_compute_bindings(bound);
    assert_memory_equal(bound, made->compute_bound, sizeof bound);
    assert_int_equal(integer(GL_SHADER_STORAGE_BUFFER_BINDING), made->buffers[2]);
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
        glBufferData(buffer_targets[i], 512, NULL, GL_STATIC_DRAW);
    }
    if (epoxy_has_gl_extension("GL_ARB_query_buffer_object")) {
        made.query_buffer = made.buffers[0];
        glBindBuffer(GL_QUERY_BUFFER, made.query_buffer);
    }
    glActiveTexture(GL_TEXTURE3);
    glGenTextures(1, &made.texture);
    glBindTexture(GL_TEXTURE_2D, made.texture);
    if (epoxy_gl_version() >= 43) {
        make_compute_clutter(&made);
    }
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
    if (made->has_compute) {
        check_compute_clutter(made);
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
    side_delay(gl_side(r), 0); /* Leaves a program in use. */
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

static bool gl_with_cpu_or_on_one_gpu(const variant *v) {
    return with_gl(v) && (!on_staged(v) || !(compute_writes(v) || compute_reads(v)));
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(a_toolkits_state_neither_matters_nor_changes, IN_FIFO, with_gl),
        SUITE_TEST(frames_leave_the_programs_gl_error_pending, IN_FIFO, with_gl),
        SUITE_TEST(a_compatibility_context_works_whatever_its_pixel_transfer, IN_FIFO,
                   gl_with_cpu_or_on_one_gpu),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
