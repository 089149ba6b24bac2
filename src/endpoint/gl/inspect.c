/* Checking the caller's own textures and buffers. */
#include "endpoint/gl/draw.h"

enum { ES_BGRA8 = 0x93A1 };

/* Without a query for the target, a wrong one shows only in that the binding stays. */
GLenum gl_bind_as_any(fpass_endpoint *endpoint, GLuint texture, const GLenum *targets, size_t count,
                      GLuint *bound) {
    const gl_driver *gl = gl_of(endpoint);
    if (!gl->glIsTexture(texture)) {
        return GL_NONE;
    }
    GLint known = GL_NONE;
    if (gl->has_target_query) {
        gl->glGetTextureParameteriv(texture, GL_TEXTURE_TARGET, &known);
    }
    for (size_t index = 0; index < count; index++) {
        if (known != GL_NONE && (GLenum)known != targets[index]) {
            continue;
        }
        *bound = gl_swap_texture(gl, targets[index], texture);
        if (gl_swap_texture(gl, targets[index], *bound) == texture) {
            gl->glBindTexture(targets[index], texture);
            return targets[index];
        }
        gl->glGetError();
    }
    return GL_NONE;
}

GLint gl_named_parameter(const gl_driver *gl, GLuint texture, GLenum name) {
    GLint value = 0;
    gl->glGetTextureParameteriv(texture, name, &value);
    return value;
}

GLuint gl_plain_texture_at(const gl_driver *gl, GLenum point) {
    if (gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != GL_TEXTURE ||
        gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL) != 0) {
        return 0;
    }
    GLuint texture =
        (GLuint)gl_attachment_parameter(gl, point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
    bool plain = gl->glIsTexture(texture) &&
                 gl_named_parameter(gl, texture, GL_TEXTURE_TARGET) == GL_TEXTURE_2D &&
                 gl_named_parameter(gl, texture, GL_TEXTURE_BASE_LEVEL) == 0;
    return plain ? texture : 0;
}

static uint32_t level_parameter(const gl_driver *gl, GLenum target, GLenum name) {
    GLint value = 0;
    gl->glGetTexLevelParameteriv(target, 0, name, &value);
    return (uint32_t)value;
}

static GLint texture_parameter(const gl_driver *gl, GLenum target, GLenum name) {
    GLint value = 0;
    gl->glGetTexParameteriv(target, name, &value);
    return value;
}

static void inspect_levels(const gl_driver *gl, GLenum target, memory *found) {
    found->width = level_parameter(gl, target, GL_TEXTURE_WIDTH);
    found->height = level_parameter(gl, target, GL_TEXTURE_HEIGHT);
    found->depth = target == GL_TEXTURE_3D ? level_parameter(gl, target, GL_TEXTURE_DEPTH) : 0;
    if (texture_parameter(gl, target, GL_TEXTURE_BASE_LEVEL) != 0) {
        return;
    }
    found->gl.raw_format = level_parameter(gl, target, GL_TEXTURE_INTERNAL_FORMAT);
    GLint filter = texture_parameter(gl, target, GL_TEXTURE_MIN_FILTER);
    bool immutable =
        gl->has_texture_storage && texture_parameter(gl, target, GL_TEXTURE_IMMUTABLE_FORMAT);
    if (!immutable && filter != GL_NEAREST && filter != GL_LINEAR) {
        found->gl.mipmap_filter = (uint32_t)filter;
    }
}

/* Integers, and on some contexts floats, are complete only without a filter. */
static bool asks_for_a_filter(const gl_driver *gl, GLenum target) {
    return texture_parameter(gl, target, GL_TEXTURE_MIN_FILTER) != GL_NEAREST ||
           texture_parameter(gl, target, GL_TEXTURE_MAG_FILTER) != GL_NEAREST;
}

static fpass_status inspect_texture(fpass_endpoint *endpoint, memory *found) {
    const gl_driver *gl = gl_of(endpoint);
    const GLenum targets[] = {gl_target_of(found), found->depth ? GL_TEXTURE_2D : GL_TEXTURE_3D};
    GLuint bound = 0;
    GLenum target = gl_bind_as_any(endpoint, found->name, targets, 2, &bound);
    if (target == GL_NONE) {
        return FAIL(FPASS_ERROR_INVALID,
                    "texture %u is not a GL_TEXTURE_2D or GL_TEXTURE_3D of this context",
                    found->name);
    }
    GLenum told = GL_NONE;
    if (gl->has_level_query) {
        inspect_levels(gl, target, found);
        told = level_parameter(gl, target, GL_TEXTURE_INTERNAL_FORMAT);
    } else {
        found->width = 1;
        found->depth = target == GL_TEXTURE_3D;
    }
    bool filtered = asks_for_a_filter(gl, target);
    gl->glBindTexture(target, bound);
    gl_samples samples;
    if (!found->width || !gl_texture_samples((gl_endpoint *)endpoint, found, &samples) ||
        samples.type == GL_SIGNED_NORMALIZED || !samples.bits) {
        return FAIL(FPASS_ERROR_INVALID,
                    "texture %u is empty, or of a depth, signed normalised or compressed format; "
                    "give it a plain colour format",
                    found->name);
    }
    if (!gl->has_level_query) {
        uint32_t size[3];
        TRY(gl_measure_texture((gl_endpoint *)endpoint, target, found->name, 0, samples.type,
                               size));
        found->width = size[0];
        found->height = size[1];
        found->depth = size[2];
    }
    /* Its bits are those of GL_RGBA8, but OpenGL ES gives it no such pixels. */
    bool blue_first = told == GL_BGRA || told == ES_BGRA8;
    found->gl.holds = blue_first ? told : samples.format;
    found->gl.integer = samples.integer;
    if (filtered && (samples.integer || (samples.bits == 32 && !gl->has_float_filter))) {
        found->gl.raw_format = GL_NONE;
    }
    return FPASS_OK;
}

static GLint64 buffer_parameter(const gl_driver *gl, GLenum name) {
    GLint64 value = 0;
    gl->glGetBufferParameteri64v(GL_COPY_READ_BUFFER, name, &value);
    return value;
}

static fpass_status inspect_buffer(const gl_driver *gl, memory *found) {
    bool mapped = false;
    if (gl->glIsBuffer(found->name)) {
        GLuint bound = gl_swap_buffer(gl, GL_COPY_READ_BUFFER, found->name);
        found->bytes = (size_t)buffer_parameter(gl, GL_BUFFER_SIZE);
        mapped = buffer_parameter(gl, GL_BUFFER_MAPPED) &&
                 !(buffer_parameter(gl, GL_BUFFER_ACCESS_FLAGS) & GL_MAP_PERSISTENT_BIT);
        gl->glBindBuffer(GL_COPY_READ_BUFFER, bound);
    }
    if (found->bytes == 0) {
        return FAIL(FPASS_ERROR_INVALID,
                    "a GL plane needs a texture, or a buffer of this context that has storage");
    }
    return mapped ? FAIL(FPASS_ERROR_INVALID,
                         "buffer %u is mapped, so GL cannot copy it; unmap it first", found->name)
                  : FPASS_OK;
}

fpass_status gl_inspect(fpass_endpoint *endpoint, const fpass_plane *given, memory *found) {
    if (given->texture) {
        found->kind = MEMORY_IMAGE;
        found->name = given->texture;
        return inspect_texture(endpoint, found);
    }
    found->kind = MEMORY_LINEAR;
    found->name = given->buffer;
    found->offset = given->offset;
    return inspect_buffer(gl_of(endpoint), found);
}
