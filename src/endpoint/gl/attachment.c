/* Finding out what an attachment of the caller's framebuffer is. */
#include "endpoint/gl/draw.h"
#include "endpoint/gl/framebuffer.h"

static GLenum type_at(const gl_driver *gl, GLenum point) {
    return (GLenum)gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE);
}

static GLuint name_at(const gl_driver *gl, GLenum point) {
    return (GLuint)gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
}

GLenum gl_attachment_select(const gl_driver *gl, const gl_attachment *source) {
    GLenum before = (GLenum)gl_integer(gl, GL_READ_BUFFER);
    gl->glReadBuffer(source->is_depth ? GL_NONE : source->point);
    return before;
}

/* GL_NONE if there is no such place. */
static GLenum point_of(const gl_driver *gl, const fpass_framebuffer *given) {
    if (given->attachment == FPASS_ATTACHMENT_DEPTH) {
        return given->name ? GL_DEPTH_ATTACHMENT : GL_DEPTH;
    }
    if (given->attachment >= (given->name ? gl_integer(gl, GL_MAX_COLOR_ATTACHMENTS) : 1)) {
        return GL_NONE;
    }
    if (given->name) {
        return GL_COLOR_ATTACHMENT0 + (GLenum)given->attachment;
    }
    /* GL_DOUBLEBUFFER is no guide: a pbuffer may have only a back buffer. */
    return gl->is_es                              ? GL_BACK
           : type_at(gl, GL_BACK_LEFT) != GL_NONE ? GL_BACK_LEFT
                                                  : GL_FRONT_LEFT;
}

/* What a renderbuffer or texture says of itself. A texture of OpenGL ES 3.0 tells no format. */
typedef struct image_facts {
    GLint size[2], format;
} image_facts;

/* A deleted one lives on in its framebuffer, but binding its name would fail or make a new one. */
static fpass_status measure_renderbuffer(const gl_driver *gl, GLuint name, image_facts *image) {
    if (gl->glIsRenderbuffer(name)) {
        GLint bound = gl_integer(gl, GL_RENDERBUFFER_BINDING);
        gl->glBindRenderbuffer(GL_RENDERBUFFER, name);
        gl->glGetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_WIDTH, &image->size[0]);
        gl->glGetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_HEIGHT, &image->size[1]);
        gl->glGetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_INTERNAL_FORMAT,
                                         &image->format);
        gl->glBindRenderbuffer(GL_RENDERBUFFER, (GLuint)bound);
    }
    return image->size[0]
               ? FPASS_OK
               : FAIL(FPASS_ERROR_INVALID,
                      "the attached renderbuffer %u was deleted, so GL does not tell its size; "
                      "keep it for as long as its framebuffer",
                      name);
}

/* An attachment does not tell its texture's target, so the likeliest is tried first. */
static GLenum bind_attached(gl_endpoint *self, GLenum point, GLuint name, bool multisampled,
                            GLuint *bound) {
    const gl_driver *gl = &self->gl;
    bool is_face =
        gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE);
    GLenum likeliest = is_face                               ? GL_TEXTURE_CUBE_MAP
                       : multisampled && gl->has_level_query ? GL_TEXTURE_2D_MULTISAMPLE
                                                             : GL_TEXTURE_2D;
    const GLenum targets[] = {likeliest, GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D,
                              GL_TEXTURE_RECTANGLE};
    return gl_bind_as_any(&self->base, name, targets, sizeof targets / sizeof *targets - gl->is_es,
                          bound);
}

static fpass_status measure_texture(gl_endpoint *self, GLenum point, GLuint name, bool multisampled,
                                    image_facts *image) {
    const gl_driver *gl = &self->gl;
    GLint *size = image->size;
    GLint level = gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);
    if (gl->has_named_level_query && gl->glIsTexture(name)) {
        gl->glGetTextureLevelParameteriv(name, level, GL_TEXTURE_WIDTH, &size[0]);
        gl->glGetTextureLevelParameteriv(name, level, GL_TEXTURE_HEIGHT, &size[1]);
        gl->glGetTextureLevelParameteriv(name, level, GL_TEXTURE_INTERNAL_FORMAT, &image->format);
        return FPASS_OK;
    }
    GLuint bound = 0;
    GLenum target = bind_attached(self, point, name, multisampled, &bound);
    if (target == GL_NONE) {
        return FAIL(FPASS_ERROR_INVALID,
                    "the attached texture %u was deleted, or is of a kind that this context cannot "
                    "measure; attach a 2D one",
                    name);
    }
    if (gl->has_level_query) {
        GLenum face = target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : target;
        gl->glGetTexLevelParameteriv(face, level, GL_TEXTURE_WIDTH, &size[0]);
        gl->glGetTexLevelParameteriv(face, level, GL_TEXTURE_HEIGHT, &size[1]);
        gl->glGetTexLevelParameteriv(face, level, GL_TEXTURE_INTERNAL_FORMAT, &image->format);
    }
    gl->glBindTexture(target, bound);
    if (!gl->has_level_query) {
        uint32_t measured[3];
        TRY(gl_measure_texture(self, target, name, level, gl_component_type(gl, point), measured));
        size[0] = (GLint)measured[0];
        size[1] = (GLint)measured[1];
    }
    return FPASS_OK;
}

/* OpenGL ES resolves samples only into the format that was asked for, and the bits that a driver
 * stores do not tell it: NVIDIA's GL_RGBA4 has eight. */
static void take_exact_format(const gl_driver *gl, GLenum told, gl_attachment *found) {
    bool sized = told != GL_NONE && told != GL_RGB && told != GL_RGBA && told != GL_BGRA;
    if (gl->is_es && found->multisampled && !found->is_depth && sized) {
        found->samples.format = told;
    }
}

static bool stencil_is_with_depth(const gl_driver *gl) {
    return type_at(gl, GL_STENCIL_ATTACHMENT) == type_at(gl, GL_DEPTH_ATTACHMENT) &&
           name_at(gl, GL_STENCIL_ATTACHMENT) == name_at(gl, GL_DEPTH_ATTACHMENT);
}

/* A framebuffer is only as large as the smallest of its attachments. */
static fpass_status measure_framebuffer(gl_endpoint *self, gl_attachment *found,
                                        GLint smallest[2]) {
    const gl_driver *gl = &self->gl;
    smallest[0] = smallest[1] = INT32_MAX;
    GLint colours = gl_integer(gl, GL_MAX_COLOR_ATTACHMENTS);
    for (GLint index = 0; index < colours + 2; index++) {
        GLenum point = index < colours    ? GL_COLOR_ATTACHMENT0 + (GLenum)index
                       : index == colours ? GL_DEPTH_ATTACHMENT
                                          : GL_STENCIL_ATTACHMENT;
        GLenum type = type_at(gl, point);
        if (type == GL_NONE || (point == GL_STENCIL_ATTACHMENT && stencil_is_with_depth(gl))) {
            continue;
        }
        GLuint name = name_at(gl, point);
        image_facts image = {0};
        TRY(type == GL_RENDERBUFFER
                ? measure_renderbuffer(gl, name, &image)
                : measure_texture(self, point, name, found->multisampled, &image));
        if (point == found->point) {
            take_exact_format(gl, (GLenum)image.format, found);
        }
        for (int axis = 0; axis < 2; axis++) {
            smallest[axis] = image.size[axis] < smallest[axis] ? image.size[axis] : smallest[axis];
        }
    }
    return FPASS_OK;
}

static fpass_status find_part(gl_endpoint *self, const fpass_framebuffer *given,
                              gl_attachment *found) {
    GLint whole[4] = {0};
    if (given->name) {
        TRY(measure_framebuffer(self, found, &whole[2]));
    } else if (given->width) {
        self->gl.glGetIntegerv(GL_MAX_VIEWPORT_DIMS, &whole[2]);
    } else {
        self->gl.glGetIntegerv(GL_VIEWPORT, whole);
    }
    if (whole[0] < 0 || whole[1] < 0) {
        return FAIL(FPASS_ERROR_INVALID,
                    "the viewport starts outside the window; name the part to send");
    }
    if ((uint64_t)given->x + given->width > (uint64_t)whole[2] ||
        (uint64_t)given->y + given->height > (uint64_t)whole[3]) {
        return FAIL(
            FPASS_ERROR_INVALID,
            "%ux%u from (%u, %u) is not inside the framebuffer's %dx%d; send a part that is",
            given->width, given->height, given->x, given->y, whole[2], whole[3]);
    }
    found->x = whole[0] + (GLint)given->x;
    found->y = whole[1] + (GLint)given->y;
    found->width = given->width ? (GLint)given->width : whole[2];
    found->height = given->height ? (GLint)given->height : whole[3];
    return FPASS_OK;
}

static bool has_stencil(const gl_driver *gl, const gl_attachment *depth) {
    GLenum point = depth->framebuffer ? depth->point : GL_STENCIL;
    return type_at(gl, point) != GL_NONE &&
           gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE) > 0;
}

/* A shader sees a texture through settings that a blit ignores. */
static GLuint readable_texture(const gl_driver *gl, const gl_attachment *source) {
    GLuint texture = gl_plain_texture_at(gl, source->point);
    if (!texture || source->samples.srgb) {
        return 0;
    }
    bool as_stored =
        gl_named_parameter(gl, texture, GL_DEPTH_STENCIL_TEXTURE_MODE) == GL_DEPTH_COMPONENT &&
        !(gl->is_compatibility &&
          gl_named_parameter(gl, texture, GL_DEPTH_TEXTURE_MODE) == GL_ALPHA);
    for (GLint channel = 0; channel < 4; channel++) {
        as_stored &= gl_named_parameter(gl, texture, GL_TEXTURE_SWIZZLE_R + (GLenum)channel) ==
                     GL_RED + channel;
    }
    return as_stored ? texture : 0;
}

static fpass_status missing(const fpass_framebuffer *given) {
    return given->attachment == FPASS_ATTACHMENT_DEPTH
               ? FAIL(FPASS_ERROR_INVALID, "framebuffer %u has no depth attachment; give it one",
                      given->name)
               : FAIL(FPASS_ERROR_INVALID,
                      "framebuffer %u has no colour attachment %d; give the index, from 0, of one "
                      "that it has",
                      given->name, given->attachment);
}

/* OpenGL ES resolves samples only into their own format, and draws into no texture of these. */
static fpass_status check_resolvable(const gl_driver *gl, const gl_attachment *source) {
    const gl_samples *samples = &source->samples;
    bool odd = samples->format == GL_RGB10 || (samples->format == GL_RGB8 && samples->srgb);
    return gl->is_es && source->multisampled && !source->framebuffer && odd
               ? FAIL(FPASS_ERROR_UNAVAILABLE,
                      "OpenGL ES cannot copy a multisampled window of %s colour without alpha; "
                      "ask for a window with alpha",
                      samples->srgb ? "sRGB" : "10-bit")
               : FPASS_OK;
}

static fpass_status examine_bound(gl_endpoint *self, const fpass_framebuffer *given,
                                  gl_attachment *found) {
    const gl_driver *gl = &self->gl;
    if (gl->glCheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_UNDEFINED) {
        return FAIL(
            FPASS_ERROR_INVALID,
            "this context has no window, so no framebuffer 0; name the one that is drawn into");
    }
    found->point = point_of(gl, given);
    if (found->point == GL_NONE || type_at(gl, found->point) == GL_NONE) {
        return missing(given);
    }
    GLenum selected = gl_attachment_select(gl, found);
    GLenum status = gl->glCheckFramebufferStatus(GL_READ_FRAMEBUFFER);
    gl->glReadBuffer(selected);
    if (status != GL_FRAMEBUFFER_COMPLETE) {
        return FAIL(FPASS_ERROR_INVALID,
                    "framebuffer %u is incomplete (status 0x%04x); give its attachments storage, "
                    "with equal numbers of samples",
                    given->name, status);
    }
    found->multisampled = gl_integer(gl, GL_SAMPLE_BUFFERS) > 0;
    found->samples = found->is_depth ? gl_depth_samples(gl, found->point, has_stencil(gl, found))
                                     : gl_colour_samples(gl, found->point);
    if (found->is_depth && !found->samples.bits) {
        return missing(given);
    }
    TRY(check_resolvable(gl, found));
    if (self->prefers_compute && given->name) {
        found->texture = readable_texture(gl, found);
    }
    return find_part(self, given, found);
}

static fpass_status check_members(const fpass_framebuffer *given) {
    if (given->flags & ~(uint32_t)FPASS_FRAMEBUFFER_FLIP) {
        return FAIL(FPASS_ERROR_INVALID, "flags 0x%x are unknown to this release; update it",
                    given->flags);
    }
    if (given->attachment < FPASS_ATTACHMENT_DEPTH) {
        return missing(given);
    }
    if ((given->x || given->y || given->width || given->height) &&
        !(given->width && given->height)) {
        return FAIL(FPASS_ERROR_INVALID, "a part of %ux%u is empty; set its width and height",
                    given->width, given->height);
    }
    return FPASS_OK;
}

fpass_status gl_attachment_find(gl_endpoint *self, const fpass_framebuffer *given,
                                gl_attachment *found) {
    const gl_driver *gl = &self->gl;
    TRY(check_members(given));
    if (given->name && !gl->glIsFramebuffer(given->name)) {
        return FAIL(FPASS_ERROR_INVALID, "%u is not a framebuffer of this context", given->name);
    }
    *found = (gl_attachment){.framebuffer = given->name,
                             .is_depth = given->attachment == FPASS_ATTACHMENT_DEPTH,
                             .flipped = given->flags & FPASS_FRAMEBUFFER_FLIP};
    GLint read = gl_integer(gl, GL_READ_FRAMEBUFFER_BINDING);
    GLint draw = gl_integer(gl, GL_DRAW_FRAMEBUFFER_BINDING);
    gl->glBindFramebuffer(GL_FRAMEBUFFER, given->name);
    fpass_status status = examine_bound(self, given, found);
    gl->glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)read);
    gl->glBindFramebuffer(GL_DRAW_FRAMEBUFFER, (GLuint)draw);
    return status;
}

static fpass_status fit_kind(const gl_attachment *source, const frame_layout *layout) {
    const plane_layout *plane = &layout->plane[0];
    const char *name = format_name(layout->format);
    if (source->is_depth && layout->format != FPASS_R32F) {
        return FAIL(FPASS_ERROR_INVALID,
                    "depth arrives as r32f, and the channel has %s; make it r32f", name);
    }
    if (source->is_depth || (!source->samples.integer && !plane->integer)) {
        return FPASS_OK;
    }
    if (!source->samples.integer) {
        return FAIL(
            FPASS_ERROR_INVALID,
            "the attachment holds no integers, and the channel has %s; use a format such as rgba8",
            name);
    }
    bool is_signed = source->samples.type == GL_INT;
    if (!plane->integer || sample_is_signed(plane->sample) != is_signed ||
        8 * plane->pixel_bytes / plane->channels < (uint32_t)source->samples.bits) {
        return FAIL(FPASS_ERROR_INVALID,
                    "the attachment holds %s integers of %d bits, and the channel has %s; use a "
                    "format such as r32%s",
                    is_signed ? "signed" : "unsigned", source->samples.bits, name,
                    is_signed ? "i" : "ui");
    }
    return FPASS_OK;
}

fpass_status gl_attachment_fits(const gl_attachment *source, const frame_layout *layout) {
    if (layout->format == FPASS_BUFFER || layout->planes > 1 || layout->depth) {
        return FAIL(
            FPASS_ERROR_INVALID,
            "a framebuffer makes an image of one plane, and the channel has %s%s; resize it",
            layout->depth ? "volumes of " : "", format_name(layout->format));
    }
    TRY(fit_kind(source, layout));
    if ((uint32_t)source->width != layout->width || (uint32_t)source->height != layout->height) {
        return FAIL(FPASS_ERROR_INVALID,
                    "%s %dx%d, and the channel's frames are %s; resize the channel, or name a part "
                    "of that size",
                    source->framebuffer ? "the picture is" : "the window's viewport or part is",
                    source->width, source->height, SIZE_TEXT(layout));
    }
    return FPASS_OK;
}
