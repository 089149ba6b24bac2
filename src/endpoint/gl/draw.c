#include "endpoint/gl/draw.h"

enum { CLIP_DISTANCES = 8, MOST_SWITCHES = 32 };

typedef struct draw_switch {
    GLenum name;
    bool indexed; /* Only the first of its kind is touched, since the others may differ. */
} draw_switch;

/* Those that this context has, and that must be off. */
static size_t list_switches(const gl_driver *gl, draw_switch listed[MOST_SWITCHES]) {
    const struct {
        draw_switch which;
        bool exists;
    } all[] = {{{GL_BLEND, gl->has_indexed_state}, true},
               {{GL_SCISSOR_TEST, gl->has_viewport_array}, true},
               {{.name = GL_CULL_FACE}, true},
               {{.name = GL_DEPTH_TEST}, true},
               {{.name = GL_STENCIL_TEST}, true},
               {{.name = GL_DITHER}, true},
               {{.name = GL_RASTERIZER_DISCARD}, true},
               {{.name = GL_SAMPLE_ALPHA_TO_COVERAGE}, true},
               {{.name = GL_SAMPLE_COVERAGE}, true},
               {{.name = GL_SAMPLE_MASK}, gl->has_sample_mask},
               {{.name = GL_FRAMEBUFFER_SRGB}, gl->has_srgb_control},
               {{.name = GL_COLOR_LOGIC_OP}, !gl->is_es},
               {{.name = GL_POLYGON_SMOOTH}, !gl->is_es},
               {{.name = GL_ALPHA_TEST}, gl->is_compatibility},
               {{.name = GL_POLYGON_STIPPLE}, gl->is_compatibility}};
    size_t count = 0;
    for (size_t index = 0; index < sizeof all / sizeof *all; index++) {
        if (all[index].exists) {
            listed[count++] = all[index].which;
        }
    }
    for (GLenum plane = 0; gl->has_clip_distances && plane < CLIP_DISTANCES; plane++) {
        listed[count++] = (draw_switch){.name = GL_CLIP_DISTANCE0 + plane};
    }
    return count;
}

static void set_switch(const gl_driver *gl, draw_switch which, bool on) {
    if (which.indexed) {
        (on ? gl->glEnablei : gl->glDisablei)(which.name, 0);
    } else {
        (on ? gl->glEnable : gl->glDisable)(which.name);
    }
}

static uint32_t switch_off(const gl_driver *gl) {
    draw_switch listed[MOST_SWITCHES];
    uint32_t were_on = 0;
    for (size_t index = list_switches(gl, listed); index-- > 0;) {
        draw_switch which = listed[index];
        if (which.indexed ? gl->glIsEnabledi(which.name, 0) : gl->glIsEnabled(which.name)) {
            were_on |= 1U << index;
            set_switch(gl, which, false);
        }
    }
    return were_on;
}

static void switch_on(const gl_driver *gl, uint32_t were_on) {
    draw_switch listed[MOST_SWITCHES];
    for (size_t index = list_switches(gl, listed); index-- > 0;) {
        if (were_on >> index & 1) {
            set_switch(gl, listed[index], true);
        }
    }
}

static void set_mask(const gl_driver *gl, GLuint buffer, const GLint mask[4]) {
    if (gl->has_indexed_state) {
        gl->glColorMaski(buffer, mask[0] != 0, mask[1] != 0, mask[2] != 0, mask[3] != 0);
    } else {
        gl->glColorMask(mask[0] != 0, mask[1] != 0, mask[2] != 0, mask[3] != 0);
    }
}

/* A draw buffer that a shader does not write would get undefined pixels. */
static void mask_other_buffers(const gl_driver *gl, gl_draw_state *before) {
    GLint buffers = gl->has_indexed_state ? gl_integer(gl, GL_MAX_DRAW_BUFFERS) : 1;
    before->masked = buffers < GL_MOST_DRAW_BUFFERS ? (GLuint)buffers : GL_MOST_DRAW_BUFFERS;
    for (GLuint buffer = 0; buffer < before->masked; buffer++) {
        if (gl->has_indexed_state) {
            gl->glGetIntegeri_v(GL_COLOR_WRITEMASK, buffer, before->masks[buffer]);
        } else {
            gl->glGetIntegerv(GL_COLOR_WRITEMASK, before->masks[buffer]);
        }
        GLint first = buffer == 0;
        set_mask(gl, buffer, (GLint[]){first, first, first, first});
    }
}

/* Where the others cannot be masked, they are taken out for the draw. */
void gl_draw_over_target(const gl_driver *gl) {
    GLenum buffers[GL_MOST_DRAW_BUFFERS];
    GLint count = 0;
    if (!gl->has_indexed_state && gl_integer(gl, GL_DRAW_FRAMEBUFFER_BINDING)) {
        for (GLint most = gl_integer(gl, GL_MAX_DRAW_BUFFERS);
             count < most && count < GL_MOST_DRAW_BUFFERS; count++) {
            buffers[count] = (GLenum)gl_integer(gl, GL_DRAW_BUFFER0 + (GLenum)count);
        }
        gl->glDrawBuffers(1, buffers);
    }
    gl->glDrawArrays(GL_TRIANGLES, 0, 3);
    if (count) {
        gl->glDrawBuffers(count, buffers);
    }
}

static void set_viewport(const gl_driver *gl, const GLfloat box[4]) {
    if (gl->has_viewport_array) {
        gl->glViewportIndexedfv(0, box);
    } else {
        gl->glViewport((GLint)box[0], (GLint)box[1], (GLsizei)box[2], (GLsizei)box[3]);
    }
}

void gl_set_viewport(const gl_driver *gl, const GLint box[4]) {
    set_viewport(gl,
                 (GLfloat[]){(GLfloat)box[0], (GLfloat)box[1], (GLfloat)box[2], (GLfloat)box[3]});
}

static void make_tools(gl_endpoint *self) {
    const gl_driver *gl = &self->gl;
    gl_tools *tools = &self->tools;
    gl->glGenVertexArrays(1, &tools->vertex_array);
    gl->glGenFramebuffers(1, &tools->framebuffer);
    gl->glGenSamplers(1, &tools->nearest);
    gl->glSamplerParameteri(tools->nearest, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl->glSamplerParameteri(tools->nearest, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    gl->glSamplerParameteri(tools->nearest, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl->glSamplerParameteri(tools->nearest, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

void gl_tools_delete(gl_endpoint *self) {
    const gl_driver *gl = &self->gl;
    const gl_tools *tools = &self->tools;
    gl->glDeleteVertexArrays(1, &tools->vertex_array);
    gl->glDeleteFramebuffers(1, &tools->framebuffer);
    gl->glDeleteSamplers(1, &tools->nearest);
    gl->glDeleteProgram(tools->fetch_program);
    for (int kind = 0; kind < GL_SAMPLER_KINDS; kind++) {
        gl->glDeleteProgram(tools->fetch_computes[kind]);
    }
    for (int index = 0; index < GL_MEASURED_TARGETS * GL_SAMPLER_KINDS; index++) {
        gl->glDeleteProgram(
            tools->measure_programs[index / GL_SAMPLER_KINDS][index % GL_SAMPLER_KINDS]);
    }
    for (int index = 0; index < GL_SPARE_IMAGES; index++) {
        gl->glDeleteTextures(1, &tools->spares[index].texture);
    }
}

bool gl_program_can_return(const gl_driver *gl, GLint program) {
    GLint deleted = GL_FALSE, linked = GL_TRUE;
    if (program) {
        gl->glGetProgramiv((GLuint)program, GL_DELETE_STATUS, &deleted);
        gl->glGetProgramiv((GLuint)program, GL_LINK_STATUS, &linked);
    }
    return linked && !deleted;
}

/* One that stayed in use is left alone, since binding it resets its subroutines. One of ours may
 * have taken the name of a deleted one. */
static void restore_program(const gl_driver *gl, const gl_draw_state *before) {
    GLint program = gl_integer(gl, GL_CURRENT_PROGRAM);
    if (program != before->program ||
        (!before->program_can_return && gl_program_can_return(gl, program))) {
        gl->glUseProgram(before->program_can_return ? (GLuint)before->program : 0);
    }
}

gl_draw_state gl_draw_begin(gl_endpoint *self) {
    const gl_driver *gl = &self->gl;
    if (!self->tools.vertex_array) {
        make_tools(self);
    }
    gl_draw_state before = {.switched_off = switch_off(gl),
                            .read_framebuffer = gl_integer(gl, GL_READ_FRAMEBUFFER_BINDING),
                            .draw_framebuffer = gl_integer(gl, GL_DRAW_FRAMEBUFFER_BINDING),
                            .program = gl_integer(gl, GL_CURRENT_PROGRAM),
                            .vertex_array = gl_integer(gl, GL_VERTEX_ARRAY_BINDING),
                            .active_texture = gl_integer(gl, GL_ACTIVE_TEXTURE),
                            .paused_feedback = gl->has_feedback_objects &&
                                               gl_integer(gl, GL_TRANSFORM_FEEDBACK_ACTIVE) &&
                                               !gl_integer(gl, GL_TRANSFORM_FEEDBACK_PAUSED)};
    before.program_can_return = gl_program_can_return(gl, before.program);
    if (before.paused_feedback) {
        gl->glPauseTransformFeedback();
    }
    gl->glBindVertexArray(self->tools.vertex_array);
    for (GLuint unit = GL_DRAW_UNITS; unit-- > 0;) {
        gl->glActiveTexture(GL_TEXTURE0 + unit);
        before.textures[unit] = gl_integer(gl, GL_TEXTURE_BINDING_2D);
        before.samplers[unit] = gl_integer(gl, GL_SAMPLER_BINDING);
    }
    gl->glGetFloatv(GL_VIEWPORT, before.viewport);
    mask_other_buffers(gl, &before);
    if (!gl->is_es) {
        gl->glGetIntegerv(GL_POLYGON_MODE, before.polygon_mode);
        gl->glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    }
    if (gl->has_clip_control) {
        before.clip_origin = gl_integer(gl, GL_CLIP_ORIGIN);
        before.clip_depth = gl_integer(gl, GL_CLIP_DEPTH_MODE);
        gl->glClipControl(GL_LOWER_LEFT, (GLenum)before.clip_depth);
    }
    return before;
}

void gl_draw_end(const gl_endpoint *self, const gl_draw_state *before) {
    const gl_driver *gl = &self->gl;
    if (gl->has_clip_control) {
        gl->glClipControl((GLenum)before->clip_origin, (GLenum)before->clip_depth);
    }
    if (!gl->is_es) {
        gl->glPolygonMode(GL_FRONT_AND_BACK, (GLenum)before->polygon_mode[0]);
    }
    if (gl->is_compatibility) {
        gl->glPolygonMode(GL_BACK, (GLenum)before->polygon_mode[1]);
    }
    for (GLuint buffer = 0; buffer < before->masked; buffer++) {
        set_mask(gl, buffer, before->masks[buffer]);
    }
    set_viewport(gl, before->viewport);
    for (GLuint unit = 0; unit < GL_DRAW_UNITS; unit++) {
        gl->glActiveTexture(GL_TEXTURE0 + unit);
        gl->glBindTexture(GL_TEXTURE_2D, (GLuint)before->textures[unit]);
        gl->glBindSampler(unit, (GLuint)before->samplers[unit]);
    }
    gl->glActiveTexture((GLenum)before->active_texture);
    gl->glBindVertexArray((GLuint)before->vertex_array);
    restore_program(gl, before);
    gl->glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)before->read_framebuffer);
    gl->glBindFramebuffer(GL_DRAW_FRAMEBUFFER, (GLuint)before->draw_framebuffer);
    if (before->paused_feedback) {
        gl->glResumeTransformFeedback();
    }
    switch_on(gl, before->switched_off);
}

void gl_bind_unit(const gl_endpoint *self, GLuint unit, GLuint texture, bool filtered) {
    self->gl.glActiveTexture(GL_TEXTURE0 + unit);
    self->gl.glBindTexture(GL_TEXTURE_2D, texture);
    self->gl.glBindSampler(unit, filtered ? 0 : self->tools.nearest);
}

void gl_draw_into(const gl_endpoint *self, GLenum attachment, GLuint texture) {
    const gl_driver *gl = &self->gl;
    gl->glBindFramebuffer(GL_DRAW_FRAMEBUFFER, self->tools.framebuffer);
    gl->glFramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 0, 0);
    gl->glFramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_TEXTURE_2D, 0,
                               0);
    gl->glFramebufferTexture2D(GL_DRAW_FRAMEBUFFER, attachment, GL_TEXTURE_2D, texture, 0);
}

/* Plain OpenGL 3.3 wants to hear of pixels, though it gets none. */
static void store_spare(const gl_driver *gl, const gl_spare_image *spare) {
    if (gl->has_texture_storage) {
        gl->glTexStorage2D(GL_TEXTURE_2D, 1, spare->format, spare->width, spare->height);
        return;
    }
    gl_image_use pixels = gl_use_of(spare->format);
    GLuint unpack = gl_swap_buffer(gl, GL_PIXEL_UNPACK_BUFFER, 0);
    gl->glTexImage2D(GL_TEXTURE_2D, 0, (GLint)spare->format, spare->width, spare->height, 0,
                     pixels.format, pixels.type, NULL);
    gl->glBindBuffer(GL_PIXEL_UNPACK_BUFFER, unpack);
}

/* There is one for each format, which only grows, so that channels that take turns allocate
 * nothing. Formats past the last place share it. */
fpass_status gl_spare_image_of(gl_endpoint *self, GLenum format, GLsizei width, GLsizei height,
                               GLuint *texture) {
    const gl_driver *gl = &self->gl;
    gl_spare_image *spare = self->tools.spares;
    while (spare->format && spare->format != format &&
           spare < &self->tools.spares[GL_SPARE_IMAGES - 1]) {
        spare++;
    }
    if (spare->format != format || spare->width < width || spare->height < height) {
        gl->glDeleteTextures(1, &spare->texture);
        *spare = (gl_spare_image){0, format, spare->width > width ? spare->width : width,
                                  spare->height > height ? spare->height : height};
        gl->glGenTextures(1, &spare->texture);
        gl_bind_unit(self, 0, spare->texture, false);
        store_spare(gl, spare);
        gl_draw_into(self, gl_use_of(format).attachment, spare->texture);
        if (gl->glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
            spare->width = spare->height = 0;
            return FAIL(FPASS_ERROR_MEMORY,
                        "GL could not make a texture of %dx%d in format 0x%04x; use smaller frames",
                        width, height, format);
        }
    }
    *texture = spare->texture;
    return FPASS_OK;
}

static void attach_shader(const gl_driver *gl, GLuint program, GLenum stage, const char *defines,
                          const char *text) {
    const char *head = stage == GL_COMPUTE_SHADER
                           ? "#version 430\nlayout(local_size_x = 32, local_size_y = 8) in;\n"
                       : gl->is_es
                           ? "#version 300 es\nprecision highp float;\nprecision highp int;\n"
                           : "#version 330\n";
    const char *parts[] = {head, defines, text};
    GLuint shader = gl->glCreateShader(stage);
    gl->glShaderSource(shader, 3, parts, NULL);
    gl->glCompileShader(shader);
    gl->glAttachShader(program, shader);
    gl->glDeleteShader(shader);
}

static fpass_status link_program(const gl_driver *gl, GLuint built, GLuint *program) {
    gl->glLinkProgram(built);
    GLint linked = GL_FALSE;
    gl->glGetProgramiv(built, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[256] = "";
        gl->glGetProgramInfoLog(built, sizeof log, NULL, log);
        gl->glDeleteProgram(built);
        return FAIL(FPASS_ERROR_DEVICE,
                    "GL refused one of framepass's shaders; please report it: %s", log);
    }
    *program = built;
    return FPASS_OK;
}

fpass_status gl_build_draw(const gl_driver *gl, GLuint *program, const char *defines,
                           const char *vertex, const char *fragment) {
    static const char cover[] =
        "void main() {\n"
        "    gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0.0, 1.0);\n"
        "}\n";
    if (*program) {
        return FPASS_OK;
    }
    GLuint built = gl->glCreateProgram();
    attach_shader(gl, built, GL_VERTEX_SHADER, defines, vertex ? vertex : cover);
    attach_shader(gl, built, GL_FRAGMENT_SHADER, defines, fragment);
    return link_program(gl, built, program);
}

fpass_status gl_build_compute(const gl_driver *gl, GLuint *program, const char *defines,
                              const char *compute) {
    if (*program) {
        return FPASS_OK;
    }
    GLuint built = gl->glCreateProgram();
    attach_shader(gl, built, GL_COMPUTE_SHADER, defines, compute);
    return link_program(gl, built, program);
}
