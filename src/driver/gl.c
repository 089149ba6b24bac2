#include "driver/gl.h"

#include <stdlib.h>
#include <string.h>

static bool load_function(gl_get_proc_address *proc_address, const char *name, void *function) {
    void *found = gl_find_function(proc_address, name);
    memcpy(function, &found, sizeof found);
    return found != NULL;
}

#define ES_PREFIX "OpenGL ES "

/* Such as 45. */
static long find_version(gl_driver *gl) {
    const char *text = (const char *)gl->glGetString(GL_VERSION);
    gl->is_es = text && strncmp(text, ES_PREFIX, strlen(ES_PREFIX)) == 0;
    text = gl->is_es ? text + strlen(ES_PREFIX) : text;
    char *end = NULL;
    long major = text ? strtol(text, &end, 10) : 0;
    return major > 0 && *end == '.' ? 10 * major + strtol(end + 1, NULL, 10) : 0;
}

static void find_features(gl_driver *gl) {
    const struct {
        const char *extension;
        bool *feature;
    } features[] = {{"GL_ARB_texture_storage", &gl->has_texture_storage},
                    {"GL_ARB_copy_image", &gl->has_copy_image},
                    {"GL_ARB_direct_state_access", &gl->has_target_query},
                    {"GL_EXT_shader_image_load_formatted", &gl->has_formatless_loads},
                    {"GL_ARB_compute_shader", &gl->has_compute},
                    {"GL_ARB_buffer_storage", &gl->has_buffer_storage},
                    {"GL_ARB_query_buffer_object", &gl->has_query_buffer},
                    {"GL_ARB_shader_image_load_store", &gl->has_barriers},
                    {"GL_EXT_texture_norm16", &gl->has_16_bit_fractions},
                    {"GL_EXT_color_buffer_float", &gl->has_float_targets},
                    {"GL_OES_texture_float_linear", &gl->has_float_filter},
                    {"GL_EXT_sRGB_write_control", &gl->has_srgb_control},
                    {"GL_EXT_clip_cull_distance", &gl->has_clip_distances},
                    {"GL_ARB_viewport_array", &gl->has_viewport_array},
                    {"GL_OES_viewport_array", &gl->has_viewport_array},
                    {"GL_OES_draw_buffers_indexed", &gl->has_indexed_state},
                    {"GL_ARB_clip_control", &gl->has_clip_control},
                    {"GL_EXT_clip_control", &gl->has_clip_control},
                    {"GL_ARB_transform_feedback2", &gl->has_feedback_objects},
                    {"GL_EXT_memory_object_fd", &gl->has_memory_import},
                    {"GL_EXT_memory_object_win32", &gl->has_uuid_only},
                    {"GL_EXT_semaphore_fd", &gl->has_semaphore_import},
                    {"GL_NV_timeline_semaphore", &gl->has_timelines}};
    GLint count = 0;
    gl->glGetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (GLint index = 0; index < count; index++) {
        const char *name = (const char *)gl->glGetStringi(GL_EXTENSIONS, (GLuint)index);
        for (size_t known = 0; name && known < sizeof features / sizeof *features; known++) {
            *features[known].feature |= strcmp(name, features[known].extension) == 0;
        }
    }
}

/* OpenGL ES has these only under the names of their extensions. */
static void load_es_names(gl_driver *gl, gl_get_proc_address *proc_address) {
    load_function(proc_address, "glClipControlEXT", &gl->glClipControl);
    load_function(proc_address, "glViewportIndexedfvOES", &gl->glViewportIndexedfv);
    if (gl->version < 32) {
        load_function(proc_address, "glIsEnablediOES", &gl->glIsEnabledi);
        load_function(proc_address, "glEnableiOES", &gl->glEnablei);
        load_function(proc_address, "glDisableiOES", &gl->glDisablei);
        load_function(proc_address, "glColorMaskiOES", &gl->glColorMaski);
    }
}

bool gl_driver_load(gl_driver *gl, gl_get_proc_address *proc_address) {
    *gl = (gl_driver){0};
    bool found = true;
#define LOAD(name) found &= load_function(proc_address, #name, &gl->name);
    GL_CORE_FUNCTIONS(LOAD)
    long version = found ? find_version(gl) : 0;
    if (!gl->is_es) {
        GL_DESKTOP_FUNCTIONS(LOAD)
    }
    if (!found || version < (gl->is_es ? 30 : 33)) {
        return false;
    }
    GL_OPTIONAL_FUNCTIONS(LOAD)
#undef LOAD
    find_features(gl);
    gl->version = version;
    if (gl->is_es) {
        load_es_names(gl, proc_address);
        gl->has_texture_storage = gl->has_feedback_objects = true;
        gl->has_level_query = gl->has_sample_mask = version >= 31;
        gl->has_copy_image = version >= 32;
        gl->has_indexed_state |= version >= 32;
        gl->has_memory_import &= version >= 32; /* Mesa lists it earlier, without its functions. */
        gl->has_float_targets |= version >= 32;
        return true;
    }
    gl->has_level_query = gl->has_16_bit_fractions = true;
    gl->has_float_targets = gl->has_float_filter = true;
    gl->has_srgb_control = gl->has_indexed_state = true;
    gl->has_sample_mask = gl->has_clip_distances = true;
    gl->has_named_level_query = gl->has_target_query;
    GLint profile = 0;
    gl->glGetIntegerv(GL_CONTEXT_PROFILE_MASK, &profile);
    gl->is_compatibility = profile & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT;
    /* Mesa tells a texture's target only in a core context. */
    if (gl->is_compatibility && strstr((const char *)gl->glGetString(GL_VERSION), "Mesa")) {
        gl->has_target_query = false;
    }
    return true;
}
