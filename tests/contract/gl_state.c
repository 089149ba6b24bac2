/* The library as a guest in a GL context. */
#include "contract/clutter.h"
#include "contract/owned.h"
#include "support/gl_tools.h"
#include "support/suite.h"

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
    static const fpass_format formats[] = {FPASS_P010,    FPASS_BGR8,  FPASS_RGB8,
                                           FPASS_RGBA32F, FPASS_RG16I, FPASS_BUFFER};
    r->desc.slots = 1;
    r->desc.bytes = 999;
    side_delay(gl_side(r), 0); /* Leaves a program in use. */
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        r->desc.format = formats[i];
        r->desc.depth = formats[i] == FPASS_RG16I ? 3 : 0;
        if (rig_lacks_format(r)) {
            continue;
        }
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

/* As in a shader reload with a typo: GL keeps running the old code, but cannot bind it again. */
static GLuint use_a_program_and_fail_to_relink_it(side *end) {
    side_use(end);
    GLuint program = gl_build_program("void main() { colour = vec4(1); }");
    glUseProgram(program);
    GLuint shader;
    glGetAttachedShaders(program, 1, NULL, &shader);
    glShaderSource(shader, 1, &(const char *){"a typo"}, NULL);
    glCompileShader(shader);
    glLinkProgram(program);
    GLint linked = GL_TRUE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    CHECK(!linked);
    return program;
}

static GLuint program_in_use(void) {
    GLint program = -1;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    CHECK_GL();
    return (GLuint)program;
}

static void a_program_that_cannot_be_bound_again_outlasts_a_copy(rig *r) {
    rig_create(r);
    owned texture = owned_create(r->writer, &r->desc, OWNED_IMAGE);
    side_fill(r->writer, &texture.view, 1);
    fpass_framebuffer source = FPASS_INIT(fpass_framebuffer);
    GLuint colours;
    glGenRenderbuffers(1, &colours);
    glBindRenderbuffer(GL_RENDERBUFFER, colours);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, (GLsizei)r->desc.width,
                          (GLsizei)r->desc.height);
    glGenFramebuffers(1, &source.name);
    glBindFramebuffer(GL_FRAMEBUFFER, source.name);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colours);

    GLuint program = use_a_program_and_fail_to_relink_it(r->writer);
    CHECK_OK(fpass_send_framebuffer(r->channel, PATIENCE, &source, NULL));
    assert_int_equal(program_in_use(), program);
    if (gl_can_ask_levels()) { /* Otherwise a shader measures the texture. */
        CHECK_OK(owned_send(r, &texture, NULL));
        assert_int_equal(program_in_use(), program);
    }

    fpass_painter *painter = NULL;
    CHECK_OK(fpass_painter_create(r->writer->endpoint, &painter));
    assert_int_equal(program_in_use(), 0);
    fpass_painter_destroy(&painter);
    glDeleteProgram(program);
    glDeleteFramebuffers(1, &source.name);
    glDeleteRenderbuffers(1, &colours);
    owned_destroy(&texture);
}

static bool desktop_gl_with_cpu_or_on_one_gpu(const variant *v) {
    return !gl_contexts_are_es() && with_gl(v) &&
           (!on_staged(v) || !(compute_writes(v) || compute_reads(v)));
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(a_toolkits_state_neither_matters_nor_changes, IN_FIFO, with_gl),
        SUITE_TEST(frames_leave_the_programs_gl_error_pending, IN_FIFO, with_gl),
        SUITE_TEST(a_program_that_cannot_be_bound_again_outlasts_a_copy, IN_FIFO, gl_writes),
        SUITE_TEST(a_compatibility_context_works_whatever_its_pixel_transfer, IN_FIFO,
                   desktop_gl_with_cpu_or_on_one_gpu),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
