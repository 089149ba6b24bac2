/* GL's names for the formats, and which of them a context has. */
#include "endpoint/gl/gl.h"

#define BY_CHANNELS(suffix)                                                                        \
    { 0, GL_R##suffix, GL_RG##suffix, GL_RGB##suffix, GL_RGBA##suffix }

typedef struct sample_kind {
    GLenum component, type;
    GLint bits;
    GLenum internal[5];
} sample_kind;

static const sample_kind reals[] = {
    [FPASS_SAMPLE_U8] = {GL_UNSIGNED_NORMALIZED, GL_UNSIGNED_BYTE, 8, BY_CHANNELS(8)},
    [FPASS_SAMPLE_U16] = {GL_UNSIGNED_NORMALIZED, GL_UNSIGNED_SHORT, 16, BY_CHANNELS(16)},
    [FPASS_SAMPLE_F16] = {GL_FLOAT, GL_HALF_FLOAT, 16, BY_CHANNELS(16F)},
    [FPASS_SAMPLE_F32] = {GL_FLOAT, GL_FLOAT, 32, BY_CHANNELS(32F)},
    /* No frame has these, but a framebuffer may. */
    {GL_UNSIGNED_NORMALIZED, GL_NONE, 10, {[3] = GL_RGB10, [4] = GL_RGB10_A2}},
    {GL_UNSIGNED_NORMALIZED, GL_NONE, 5, {[3] = GL_RGB565, [4] = GL_RGB5_A1}},
    {GL_UNSIGNED_NORMALIZED, GL_NONE, 4, {[4] = GL_RGBA4}},
    {GL_FLOAT, GL_NONE, 11, {[3] = GL_R11F_G11F_B10F}},
    {GL_SIGNED_NORMALIZED, GL_NONE, 8, BY_CHANNELS(8_SNORM)},
    {GL_SIGNED_NORMALIZED, GL_NONE, 16, BY_CHANNELS(16_SNORM)}};

static const sample_kind integers[sizeof reals / sizeof *reals] = {
    [FPASS_SAMPLE_U8] = {GL_UNSIGNED_INT, GL_UNSIGNED_BYTE, 8, BY_CHANNELS(8UI)},
    [FPASS_SAMPLE_U16] = {GL_UNSIGNED_INT, GL_UNSIGNED_SHORT, 16, BY_CHANNELS(16UI)},
    [FPASS_SAMPLE_U32] = {GL_UNSIGNED_INT, GL_UNSIGNED_INT, 32, BY_CHANNELS(32UI)},
    [FPASS_SAMPLE_I8] = {GL_INT, GL_BYTE, 8, BY_CHANNELS(8I)},
    [FPASS_SAMPLE_I16] = {GL_INT, GL_SHORT, 16, BY_CHANNELS(16I)},
    [FPASS_SAMPLE_I32] = {GL_INT, GL_INT, 32, BY_CHANNELS(32I)},
    {GL_UNSIGNED_INT, GL_NONE, 10, {[4] = GL_RGB10_A2UI}}};

gl_pixel_format gl_pixel_format_of(const plane_layout *plane) {
    static const GLenum red_first[] = {0, GL_RED, GL_RG, GL_RGB, GL_RGBA};
    static const GLenum blue_first[] = {0, 0, 0, GL_BGR, GL_BGRA};
    static const GLenum whole[] = {0, GL_RED_INTEGER, GL_RG_INTEGER, 0, GL_RGBA_INTEGER};
    const GLenum *formats = plane->integer ? whole : plane->blue_first ? blue_first : red_first;
    const sample_kind *kind = &(plane->integer ? integers : reals)[plane->sample];
    return (gl_pixel_format){kind->internal[plane->channels], formats[plane->channels], kind->type};
}

GLint gl_attachment_parameter(const gl_driver *gl, GLenum attachment, GLenum name) {
    GLint value = 0;
    gl->glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, attachment, name, &value);
    return value;
}

/* Asked of signed normalised samples, NVIDIA's GL raises an error and gives no answer. */
GLenum gl_component_type(const gl_driver *gl, GLenum attachment) {
    GLint type = gl_attachment_parameter(gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
    if (type == GL_NONE &&
        gl_attachment_parameter(gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE) > 0) {
        gl->glGetError();
        return GL_SIGNED_NORMALIZED;
    }
    return (GLenum)type;
}

/* Sizes and types are all that a window, or a texture of OpenGL ES 3.0, tells of its format. */
gl_samples gl_colour_samples(const gl_driver *gl, GLenum attachment) {
    gl_samples found = {
        .type = gl_component_type(gl, attachment),
        .bits = gl_attachment_parameter(gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE),
        .srgb = gl_attachment_parameter(gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) ==
                GL_SRGB};
    found.integer = found.type == GL_INT || found.type == GL_UNSIGNED_INT;
    int channels = 0;
    for (GLenum size = GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE;
         size <= GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE; size++) {
        channels += gl_attachment_parameter(gl, attachment, size) > 0;
    }
    const sample_kind *kinds = found.integer ? integers : reals;
    for (size_t index = 0; index < sizeof reals / sizeof *reals; index++) {
        if (kinds[index].component == found.type && kinds[index].bits == found.bits) {
            found.format = kinds[index].internal[channels];
        }
    }
    return found;
}

gl_samples gl_depth_samples(const gl_driver *gl, GLenum attachment, bool with_stencil) {
    gl_samples found = {
        .type = gl_component_type(gl, attachment),
        .bits = gl_attachment_parameter(gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE)};
    if (found.type == GL_FLOAT) {
        found.format = with_stencil ? GL_DEPTH32F_STENCIL8 : GL_DEPTH_COMPONENT32F;
    } else if (found.bits == 24) {
        found.format = with_stencil ? GL_DEPTH24_STENCIL8 : GL_DEPTH_COMPONENT24;
    } else {
        found.format = found.bits == 16 ? GL_DEPTH_COMPONENT16 : GL_DEPTH_COMPONENT32;
    }
    return found;
}

gl_image_use gl_use_of(GLenum internal) {
    switch (internal) {
    case GL_DEPTH24_STENCIL8:
    case GL_DEPTH32F_STENCIL8:
        return (gl_image_use){GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8};
    case GL_DEPTH_COMPONENT16:
    case GL_DEPTH_COMPONENT24:
    case GL_DEPTH_COMPONENT32:
    case GL_DEPTH_COMPONENT32F:
        return (gl_image_use){GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT, GL_FLOAT};
    default:
        break;
    }
    bool integer = (internal >= GL_R8I && internal <= GL_RG32UI) ||
                   (internal >= GL_RGBA32UI && internal <= GL_RGB8I) || internal == GL_RGB10_A2UI;
    return (gl_image_use){GL_COLOR_ATTACHMENT0, integer ? GL_RGBA_INTEGER : GL_RGBA,
                          GL_UNSIGNED_BYTE};
}

static const char *what_is_lacking(const gl_endpoint *self, const plane_layout *plane) {
    if (plane->blue_first && self->is_es) {
        return "pixels that start with blue";
    }
    if (plane->sample == FPASS_SAMPLE_U16 && !plane->integer && !self->has_16_bit_fractions) {
        return "GL_EXT_texture_norm16";
    }
    bool is_float = plane->sample == FPASS_SAMPLE_F16 || plane->sample == FPASS_SAMPLE_F32;
    return is_float && !self->has_float_targets ? "GL_EXT_color_buffer_float" : NULL;
}

fpass_status gl_check_layout(fpass_endpoint *endpoint, const frame_layout *layout) {
    const char *lacking = what_is_lacking((gl_endpoint *)endpoint, &layout->plane[0]);
    return lacking ? FAIL(FPASS_ERROR_UNAVAILABLE,
                          "this OpenGL ES context has no format %s, since it lacks %s; use another "
                          "format",
                          format_name(layout->format), lacking)
                   : FPASS_OK;
}

/* Desktop GL converts among fractions and floats. Integers must cross as they are. */
fpass_status gl_check_image(fpass_endpoint *endpoint, const memory *callers,
                            const frame_layout *layout, uint32_t index) {
    const plane_layout *plane = &layout->plane[index];
    bool integers_cross = callers->gl.integer || plane->integer;
    if (callers->gl.holds == gl_pixel_format_of(plane).internal ||
        !(integers_cross || gl_of(endpoint)->is_es)) {
        return FPASS_OK;
    }
    return FAIL(FPASS_ERROR_INVALID,
                "texture %u has another format than the frame's %s, and %s; make them match",
                callers->name, format_name(layout->format),
                integers_cross ? "integers are never converted" : "OpenGL ES converts nothing");
}
