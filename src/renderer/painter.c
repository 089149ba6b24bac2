/* Draws an image frame in one pass, into whatever the caller has bound. */
#include "core/display.h"
#include "driver/exit.h"
#include "renderer/shaders.h"
#include "route/release.h"

#include <framepass/renderer.h>

#include <stdlib.h>

enum { MAX_TAPS = 8 };

struct fpass_painter {
    gl_endpoint *endpoint;
    unsigned context; /* The endpoint's `contexts_left` when the shaders were built. */
    paint_shader *shaders;
};

/* Maps (x, y, 1), from the viewport's bottom left, to the frame's own x and y, from 0 to 1. */
static void set_orientation(const gl_driver *gl, GLint uniform, int turns, bool bottom_first) {
    static const GLfloat turned[4][2][3] = {{{1, 0, 0}, {0, -1, 1}},
                                            {{0, -1, 1}, {-1, 0, 1}},
                                            {{-1, 0, 1}, {0, 1, 0}},
                                            {{0, 1, 0}, {1, 0, 0}}};
    const GLfloat *u = turned[turns][0], *v = turned[turns][1];
    GLfloat sign = bottom_first ? -1 : 1;
    const GLfloat map[] = {u[0],        u[1],        u[2],
                           sign * v[0], sign * v[1], sign * v[2] + (bottom_first ? 1.0F : 0.0F)};
    gl->glUniformMatrix2x3fv(uniform, 1, GL_FALSE, map);
}

/* From the frame to its textures, along x and y of the first plane and then of the others. */
typedef struct sampling {
    GLfloat scale[4], offset[4];
    GLfloat limit[4]; /* The middle of the last texel that belongs to the frame. */
    bool cropped;
} sampling;

/* `lean` is -1 where a sample sits on the first pixel that it covers, 1 on the last, and 0
 * between them. */
static void map_axis(sampling *map, int axis, uint32_t pixels, uint32_t shift, int lean,
                     uint32_t texture_size) {
    double covered = 1U << shift, used = ((pixels - 1) >> shift) + 1;
    double size = used > texture_size ? used : texture_size;
    map->scale[axis] = (GLfloat)(pixels / covered / size);
    map->offset[axis] = (GLfloat)(-lean * (covered - 1) / (2 * covered) / size);
    map->limit[axis] = (GLfloat)((used - 0.5) / size);
    map->cropped |= used < size;
}

static sampling sampling_of(const fpass_frame *frame, const fpass_format_info *format) {
    int32_t siting = frame->meta.siting;
    bool centred = siting == FPASS_SITING_CENTER || siting == FPASS_SITING_TOP ||
                   siting == FPASS_SITING_BOTTOM;
    int lean_down = (siting == FPASS_SITING_BOTTOM || siting == FPASS_SITING_BOTTOM_LEFT) -
                    (siting == FPASS_SITING_TOP || siting == FPASS_SITING_TOP_LEFT);
    const fpass_plane *first = &frame->plane[0], *last = &frame->plane[format->planes - 1];
    sampling map = {0};
    map_axis(&map, 0, frame->width, 0, 0, first->width);
    map_axis(&map, 1, frame->height, 0, 0, first->height);
    map_axis(&map, 2, frame->width, format->chroma_shift_x, centred ? 0 : -1, last->width);
    map_axis(&map, 3, frame->height, format->chroma_shift_y,
             frame->meta.origin == FPASS_ORIGIN_BOTTOM ? -lean_down : lean_down, last->height);
    return map;
}

/* A bilinear tap covers two pixels, so shrinking further needs more, or fine detail shimmers. */
static GLint taps_for(uint32_t source, GLsizei target) {
    uint32_t taps = (source - 1) / (2 * (uint32_t)target) + 1;
    return taps < MAX_TAPS ? (GLint)taps : MAX_TAPS;
}

static fpass_status check_frame(const gl_driver *gl, const fpass_frame *frame,
                                fpass_format_info *format) {
    TRY(fpass_format_get_info(frame->format, format));
    if (frame->format == FPASS_BUFFER || frame->depth) {
        return FAIL(FPASS_ERROR_INVALID, "a %s is no image; draw it with a shader of your own",
                    frame->depth ? "volume" : "buffer");
    }
    if (frame->width == 0 || frame->height == 0) {
        return FAIL(FPASS_ERROR_INVALID, "the frame has no size; pass an image that was lent");
    }
    for (uint32_t i = 0; i < format->planes; i++) {
        if (!gl->glIsTexture(frame->plane[i].texture)) {
            return FAIL(FPASS_ERROR_INVALID, "the frame has no GL texture in this context; read it "
                                             "from a channel whose reader is this GL endpoint");
        }
    }
    return FPASS_OK;
}

/* The texture at that attachment if a compute shader can write it, else zero. */
static GLuint writable_texture_at(const gl_driver *gl, GLenum point) {
    GLuint texture = gl_plain_texture_at(gl, point);
    if (!texture) {
        return 0;
    }
    GLint format = GL_NONE, filter = gl_named_parameter(gl, texture, GL_TEXTURE_MIN_FILTER);
    gl->glGetTextureLevelParameteriv(texture, 0, GL_TEXTURE_INTERNAL_FORMAT, &format);
    return format == GL_RGBA8 && (filter == GL_NEAREST || filter == GL_LINEAR) ? texture : 0;
}

typedef struct paint_target {
    GLuint texture; /* To compute into, or zero. */
    bool encodes;   /* As sRGB, whatever is asked. */
} paint_target;

static fpass_status examine_target(const gl_endpoint *endpoint, GLuint framebuffer,
                                   paint_target *target) {
    const gl_driver *gl = &endpoint->gl;
    GLenum status = gl->glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER);
    if (status != GL_FRAMEBUFFER_COMPLETE) {
        return FAIL(
            FPASS_ERROR_INVALID,
            "framebuffer %u, which is bound, is incomplete (status 0x%04x); bind one to draw into",
            framebuffer, status);
    }
    GLenum point = (GLenum)gl_integer(gl, GL_DRAW_BUFFER0);
    if (point == GL_NONE || (!framebuffer && gl->has_srgb_control)) {
        return FPASS_OK;
    }
    gl->glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    if (gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == GL_NONE) {
        return FPASS_OK;
    }
    gl_samples samples = gl_colour_samples(gl, point);
    if (samples.integer) {
        return FAIL(FPASS_ERROR_INVALID,
                    "framebuffer %u, which is bound, holds integers; bind one that holds colours",
                    framebuffer);
    }
    target->encodes = samples.srgb && !gl->has_srgb_control;
    target->texture = endpoint->prefers_compute ? writable_texture_at(gl, point) : 0;
    return FPASS_OK;
}

static area area_to_paint(const gl_driver *gl, display_shape shown, uint32_t flags) {
    GLint box[4];
    gl->glGetIntegerv(GL_VIEWPORT, box);
    if (!(flags & FPASS_PAINT_FIT) || box[2] == 0 || box[3] == 0) {
        return (area){box[0], box[1], box[2], box[3]};
    }
    area fit = area_fit(shown.width, shown.height, box[2], box[3]);
    return (area){box[0] + fit.x, box[1] + fit.y, fit.width, fit.height};
}

static sampler_kind sampler_for(const fpass_format_info *format) {
    return !format->integer                   ? SAMPLES_REALS
           : sample_is_signed(format->sample) ? SAMPLES_SIGNED
                                              : SAMPLES_UNSIGNED;
}

static fpass_status paint(fpass_painter *self, const fpass_frame *frame, uint32_t flags,
                          GLuint framebuffer) {
    const gl_driver *gl = &self->endpoint->gl;
    fpass_format_info format = FPASS_INIT(fpass_format_info);
    colour_map colours;
    paint_target target = {0};
    TRY(check_frame(gl, frame, &format));
    if (flags & FPASS_PAINT_IDS && !format.integer) {
        return FAIL(FPASS_ERROR_INVALID,
                    "ids are integers, and the frame is %s; use a format such as r32ui",
                    format.name);
    }
    TRY(colour_map_of(frame, &format, &colours));
    TRY(examine_target(self->endpoint, framebuffer, &target));
    display_shape shown = display_shape_of(frame);
    area fit = area_to_paint(gl, shown, flags);
    if (fit.width == 0 || fit.height == 0) {
        return FPASS_OK;
    }
    GLint taps[] = {taps_for(shown.across, fit.width), taps_for(shown.down, fit.height)};
    sampling map = sampling_of(frame, &format);

    const paint_shader *shader;
    shader_kind kind = {.curve = colours.curve,
                        .sampler = sampler_for(&format),
                        .planes = format.planes,
                        .careful = map.cropped || taps[0] * taps[1] > 1,
                        .ids = flags & FPASS_PAINT_IDS,
                        .decodes = target.encodes,
                        .computes = target.texture};
    TRY(paint_shader_use(gl, &self->shaders, kind, &shader));
    set_orientation(gl, shader->orientation, shown.turns,
                    frame->meta.origin == FPASS_ORIGIN_BOTTOM);
    gl->glUniform4fv(shader->scale, 1, map.scale);
    gl->glUniform4fv(shader->offset, 1, map.offset);
    gl->glUniform4fv(shader->limit, 1, map.limit);
    gl->glUniformMatrix3x4fv(shader->to_rgb, 1, GL_FALSE, (const GLfloat *)colours.rows);
    gl->glUniformMatrix3fv(shader->gamut, 1, GL_FALSE, (const GLfloat *)colours.gamut);
    gl->glUniform2iv(shader->taps, 1, taps);
    /* Pixel for pixel, no filter may round, or spread a NaN to its neighbours. */
    bool scaled = shown.across != (uint32_t)fit.width || shown.down != (uint32_t)fit.height;
    for (uint32_t i = 0; i < format.planes; i++) {
        gl_bind_unit(self->endpoint, i, frame->plane[i].texture, scaled || i > 0);
    }
    const GLint box[] = {fit.x, fit.y, fit.width, fit.height};
    if (target.texture) {
        gl->glUniform4iv(shader->viewport, 1, box);
        gl_compute_into(gl, target.texture, GL_RGBA8, fit.width, fit.height);
    } else {
        gl_set_viewport(gl, box);
        gl_draw_over_target(gl);
    }
    return FPASS_OK;
}

static fpass_status enter(fpass_painter *self) {
    TRY(endpoint_check_context(&self->endpoint->base));
    if (self->context != self->endpoint->base.contexts_left) {
        self->context = self->endpoint->base.contexts_left;
        paint_shaders_free(NULL, &self->shaders);
    }
    return FPASS_OK;
}

static fpass_status draw(fpass_painter *self, const fpass_frame *frame, uint32_t flags) {
    TRY(enter(self));
    gl_draw_state before = gl_draw_begin(self->endpoint);
    fpass_status status = paint(self, frame, flags, (GLuint)before.draw_framebuffer);
    gl_draw_end(self->endpoint, &before);
    return status;
}

fpass_status fpass_painter_draw(fpass_painter *painter, const fpass_frame *frame, uint32_t flags) {
    if (!painter) {
        return FAIL(FPASS_ERROR_INVALID, "the painter is NULL; create it first");
    }
    TRY(endpoint_check(&painter->endpoint->base));
    fpass_frame own;
    TRY(SIZED_READ(fpass_frame, &own, frame));
    if (flags & ~(uint32_t)(FPASS_PAINT_FIT | FPASS_PAINT_IDS)) {
        return FAIL(FPASS_ERROR_INVALID, "flags 0x%x are unknown to this release; update it",
                    flags);
    }
    return WITH_DRIVERS(draw(painter, &own, flags));
}

/* So that the first frame is on time. */
static fpass_status compile_usual_shaders(fpass_painter *self) {
    TRY(enter(self));
    gl_draw_state before = gl_draw_begin(self->endpoint);
    fpass_status status = FPASS_OK;
    for (uint32_t planes = 1; planes <= 3 && status == FPASS_OK; planes++) {
        const paint_shader *shader;
        shader_kind kind = {.planes = planes, .computes = self->endpoint->prefers_compute};
        status = paint_shader_use(&self->endpoint->gl, &self->shaders, kind, &shader);
    }
    gl_draw_end(self->endpoint, &before);
    return status;
}

fpass_status fpass_painter_create(fpass_endpoint *gl, fpass_painter **painter) {
    if (!painter) {
        return FAIL(FPASS_ERROR_INVALID, "the place for the painter is NULL");
    }
    *painter = NULL;
    TRY(endpoint_check_api(gl, &gl_api));
    fpass_painter *made = calloc(1, sizeof *made);
    if (!made) {
        return FAIL_NO_MEMORY();
    }
    made->endpoint = (gl_endpoint *)gl;
    gl->users++;
    failure outcome;
    failure_keep(&outcome, WITH_DRIVERS(compile_usual_shaders(made)));
    if (outcome.status != FPASS_OK) {
        fpass_painter_destroy(&made);
    }
    *painter = made;
    return failure_report(&outcome);
}

void fpass_painter_destroy(fpass_painter **painter) {
    if (!painter || !*painter) {
        return;
    }
    fpass_painter *self = *painter;
    *painter = NULL;
    fpass_endpoint *endpoint = &self->endpoint->base;
    drivers_enter();
    bool reachable =
        endpoint->epoch == os_process_epoch() && drivers_are_open() && enter(self) == FPASS_OK;
    paint_shaders_free(reachable ? &self->endpoint->gl : NULL, &self->shaders);
    drivers_leave(FPASS_OK);
    fpass_endpoint_destroy(&endpoint);
    free(self);
}
