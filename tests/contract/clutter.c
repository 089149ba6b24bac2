#include "contract/clutter.h"

/* The least version of desktop GL and of ES that has something. */
typedef struct since {
    int desktop, es;
} since;
#define ALWAYS                                                                                     \
    { 0, 0 }
#define DESKTOP                                                                                    \
    { 0, 99 }

static bool has(since first) {
    return epoxy_gl_version() >= (epoxy_is_desktop_gl() ? first.desktop : first.es);
}

static bool has_indexed_buffers(void) {
    return has((since){0, 32}) || epoxy_has_gl_extension("GL_OES_draw_buffers_indexed");
}

static bool has_viewports(void) {
    return has((since){41, 99}) || epoxy_has_gl_extension("GL_OES_viewport_array");
}

static const struct {
    GLenum name;
    GLint value;
    since first;
} odd_stores[] = {{GL_PACK_ALIGNMENT, 8, ALWAYS},     {GL_UNPACK_ALIGNMENT, 8, ALWAYS},
                  {GL_PACK_ROW_LENGTH, 13, ALWAYS},   {GL_UNPACK_ROW_LENGTH, 301, ALWAYS},
                  {GL_PACK_SKIP_PIXELS, 3, ALWAYS},   {GL_UNPACK_SKIP_PIXELS, 5, ALWAYS},
                  {GL_PACK_SKIP_ROWS, 2, ALWAYS},     {GL_UNPACK_SKIP_ROWS, 7, ALWAYS},
                  {GL_PACK_SKIP_IMAGES, 1, DESKTOP},  {GL_UNPACK_SKIP_IMAGES, 2, ALWAYS},
                  {GL_PACK_IMAGE_HEIGHT, 9, DESKTOP}, {GL_UNPACK_IMAGE_HEIGHT, 11, ALWAYS},
                  {GL_PACK_SWAP_BYTES, 1, DESKTOP},   {GL_UNPACK_SWAP_BYTES, 1, DESKTOP},
                  {GL_PACK_LSB_FIRST, 1, DESKTOP},    {GL_UNPACK_LSB_FIRST, 1, DESKTOP}};

static const GLenum buffer_targets[CLUTTER_BUFFERS] = {GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER,
                                                       GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER,
                                                       GL_ARRAY_BUFFER};

typedef struct setting {
    GLenum name;
    since first;
} setting;

static const setting switches[] = {
    {GL_SCISSOR_TEST, ALWAYS},    {GL_RASTERIZER_DISCARD, ALWAYS}, {GL_BLEND, ALWAYS},
    {GL_CULL_FACE, ALWAYS},       {GL_DEPTH_TEST, ALWAYS},         {GL_STENCIL_TEST, ALWAYS},
    {GL_DITHER, ALWAYS},          {GL_SAMPLE_COVERAGE, ALWAYS},    {GL_FRAMEBUFFER_SRGB, DESKTOP},
    {GL_COLOR_LOGIC_OP, DESKTOP}, {GL_CLIP_DISTANCE2, DESKTOP}};

static const setting settings[] = {{GL_PIXEL_PACK_BUFFER_BINDING, ALWAYS},
                                   {GL_PIXEL_UNPACK_BUFFER_BINDING, ALWAYS},
                                   {GL_COPY_READ_BUFFER, ALWAYS},
                                   {GL_COPY_WRITE_BUFFER, ALWAYS},
                                   {GL_ARRAY_BUFFER_BINDING, ALWAYS},
                                   {GL_ACTIVE_TEXTURE, ALWAYS},
                                   {GL_READ_FRAMEBUFFER_BINDING, ALWAYS},
                                   {GL_DRAW_FRAMEBUFFER_BINDING, ALWAYS},
                                   {GL_RENDERBUFFER_BINDING, ALWAYS},
                                   {GL_VERTEX_ARRAY_BINDING, ALWAYS},
                                   {GL_CURRENT_PROGRAM, ALWAYS},
                                   {GL_VIEWPORT, ALWAYS},
                                   {GL_SCISSOR_BOX, ALWAYS},
                                   {GL_COLOR_WRITEMASK, ALWAYS},
                                   {GL_DEPTH_WRITEMASK, ALWAYS},
                                   {GL_READ_BUFFER, ALWAYS},
                                   {GL_CLAMP_READ_COLOR, DESKTOP},
                                   {GL_POLYGON_MODE, DESKTOP},
                                   {GL_CLIP_ORIGIN, {45, 99}},
                                   {GL_CLIP_DEPTH_MODE, {45, 99}},
                                   {GL_QUERY_BUFFER_BINDING, {44, 99}},
                                   {GL_SHADER_STORAGE_BUFFER_BINDING, {43, 99}}};

/* Of image units, storage blocks and draw buffers 0 and 1. */
static const setting indexed_settings[] = {{GL_IMAGE_BINDING_NAME, {43, 99}},
                                           {GL_IMAGE_BINDING_ACCESS, {43, 99}},
                                           {GL_IMAGE_BINDING_FORMAT, {43, 99}},
                                           {GL_SHADER_STORAGE_BUFFER_BINDING, {43, 99}},
                                           {GL_SHADER_STORAGE_BUFFER_START, {43, 99}},
                                           {GL_SHADER_STORAGE_BUFFER_SIZE, {43, 99}},
                                           {GL_COLOR_WRITEMASK, {0, 32}}};

enum { UNITS = 4 };

static void note(clutter *state, GLenum name, const GLint *values, size_t count) {
    CHECK(state->count + count <= CLUTTER_FACTS);
    for (size_t i = 0; i < count; i++) {
        state->facts[state->count++] = (struct clutter_fact){name, values[i]};
    }
}

static void note_setting(clutter *state, GLenum name, size_t count) {
    GLint values[4] = {0};
    glGetIntegerv(name, values);
    note(state, name, values, count);
}

static void take_note(clutter *state) {
    state->count = 0;
    for (size_t i = 0; i < COUNT_OF(odd_stores); i++) {
        if (has(odd_stores[i].first)) {
            note_setting(state, odd_stores[i].name, 1);
        }
    }
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        note(state, switches[i].name,
             &(GLint){has(switches[i].first) && glIsEnabled(switches[i].name)}, 1);
    }
    note(state, GL_BLEND, &(GLint){has_indexed_buffers() && glIsEnabledi(GL_BLEND, 1)}, 1);
    if (has_viewports()) {
        GLint box[4];
        glGetIntegeri_v(GL_VIEWPORT, 1, box);
        note(state, GL_VIEWPORT, box, 4);
        note(state, GL_SCISSOR_TEST, &(GLint){glIsEnabledi(GL_SCISSOR_TEST, 1)}, 1);
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (has(settings[i].first)) {
            note_setting(state, settings[i].name, 4);
        }
    }
    for (size_t i = 0; i < 2 * COUNT_OF(indexed_settings); i++) {
        GLint values[4] = {0};
        if (has(indexed_settings[i / 2].first)) {
            glGetIntegeri_v(indexed_settings[i / 2].name, i % 2, values);
        }
        note(state, indexed_settings[i / 2].name, values, 4);
    }
    for (GLenum unit = 0; unit < UNITS; unit++) {
        glActiveTexture(GL_TEXTURE0 + unit);
        note_setting(state, GL_TEXTURE_BINDING_2D, 1);
        note_setting(state, GL_TEXTURE_BINDING_3D, 1);
        note_setting(state, GL_SAMPLER_BINDING, 1);
    }
    CHECK_GL();
}

static void bind_things(clutter *made, bool keeps_target) {
    glGenBuffers(CLUTTER_BUFFERS, made->buffers);
    for (size_t i = 0; i < CLUTTER_BUFFERS; i++) {
        glBindBuffer(buffer_targets[i], made->buffers[i]);
        glBufferData(buffer_targets[i], 512, NULL, GL_STATIC_DRAW);
    }
    if (has((since){44, 99})) {
        glBindBuffer(GL_QUERY_BUFFER, made->buffers[0]);
    }
    glGenTextures(2, made->textures);
    glGenSamplers(1, &made->sampler); /* Whose usual filter makes a plain texture incomplete. */
    for (GLuint unit = 0; unit < UNITS; unit++) {
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindTexture(GL_TEXTURE_2D, made->textures[0]);
        glBindTexture(GL_TEXTURE_3D, made->textures[1]);
        glBindSampler(unit, made->sampler);
    }
    if (has((since){43, 99})) {
        glTexStorage2D(GL_TEXTURE_2D, 1, GL_RG16F, 2, 2);
        for (GLuint unit = 0; unit < 2; unit++) {
            glBindImageTexture(unit, made->textures[0], 0, GL_FALSE, 0, GL_READ_WRITE, GL_RG16F);
            glBindBufferRange(GL_SHADER_STORAGE_BUFFER, unit, made->buffers[unit], 256, 128);
        }
        glBindBuffer(GL_SHADER_STORAGE_BUFFER, made->buffers[2]);
    }
    glGenFramebuffers(2, made->framebuffers);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, made->framebuffers[0]);
    if (!keeps_target) {
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, made->framebuffers[1]);
    }
    glGenRenderbuffers(1, &made->renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, made->renderbuffer);
    glGenVertexArrays(1, &made->vertex_array);
    glBindVertexArray(made->vertex_array);
}

/* If `odd`, each of these alone would spoil a draw or a copy. */
static void set_things(bool odd) {
    for (size_t i = 0; i < COUNT_OF(odd_stores); i++) {
        GLenum name = odd_stores[i].name;
        GLint usual = name == GL_PACK_ALIGNMENT || name == GL_UNPACK_ALIGNMENT ? 4 : 0;
        if (has(odd_stores[i].first)) {
            glPixelStorei(name, odd ? odd_stores[i].value : usual);
        }
    }
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (has(switches[i].first)) {
            (odd ? glEnable : glDisable)(switches[i].name);
        }
    }
    glScissor(0, 0, 1, 1);
    glColorMask(!odd, !odd, !odd, !odd);
    glDepthMask(!odd);
    glCullFace(GL_FRONT_AND_BACK);
    glDepthFunc(odd ? GL_NEVER : GL_LESS);
    glStencilFunc(GL_NEVER, 0, 0);
    glSampleCoverage(0, GL_FALSE);
    glBlendFunc(odd ? GL_ZERO : GL_ONE, GL_ONE);
    if (has_indexed_buffers()) {
        glColorMaski(1, GL_TRUE, !odd, GL_TRUE, GL_TRUE);
        glDisablei(GL_BLEND, 1);
    }
    if (has_viewports()) {
        glViewportIndexedf(1, 1, 2, 3, 4);
        glDisablei(GL_SCISSOR_TEST, 1);
    }
    if (epoxy_is_desktop_gl()) {
        glClampColor(GL_CLAMP_READ_COLOR, odd ? GL_TRUE : GL_FIXED_ONLY);
        glPolygonMode(GL_FRONT_AND_BACK, odd ? GL_POINT : GL_FILL);
        glLogicOp(GL_NOOP);
    }
    if (has((since){45, 99})) {
        glClipControl(odd ? GL_UPPER_LEFT : GL_LOWER_LEFT,
                      odd ? GL_ZERO_TO_ONE : GL_NEGATIVE_ONE_TO_ONE);
    }
}

clutter clutter_make(side *end, bool keeps_target) {
    clutter made = {0};
    if (end->api != FPASS_API_GL) {
        return made;
    }
    side_use(end);
    bind_things(&made, keeps_target);
    set_things(true);
    if (epoxy_is_desktop_gl()) {
        glGenQueries(1, &made.timer);
        glBeginQuery(GL_TIME_ELAPSED, made.timer);
    }
    take_note(&made);
    return made;
}

void clutter_check_and_clear(side *end, const clutter *made) {
    if (end->api != FPASS_API_GL) {
        return;
    }
    side_use(end);
    CHECK_GL();
    clutter now;
    take_note(&now);
    for (size_t i = 0; i < made->count; i++) {
        if (now.facts[i].value != made->facts[i].value) {
            FAIL("GL's state 0x%04x was %d, and is %d", now.facts[i].name, made->facts[i].value,
                 now.facts[i].value);
        }
    }
    set_things(false);
    if (made->timer) {
        glEndQuery(GL_TIME_ELAPSED);
        glDeleteQueries(1, &made->timer);
    }
    glDeleteBuffers(CLUTTER_BUFFERS, made->buffers);
    glDeleteTextures(2, made->textures);
    glDeleteFramebuffers(2, made->framebuffers);
    glDeleteRenderbuffers(1, &made->renderbuffer);
    glDeleteSamplers(1, &made->sampler);
    glDeleteVertexArrays(1, &made->vertex_array);
    glActiveTexture(GL_TEXTURE0);
    CHECK_GL();
}
