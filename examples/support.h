/* What your own program has already: a GL context, something that draws, and a way to give up.
 * The examples exit with 0 if their pixels were right, and with 77 if they cannot run here. */
#ifndef EXAMPLES_SUPPORT_H
#define EXAMPLES_SUPPORT_H

#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <framepass/framepass.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "failed: %s\n", problem);
        exit(1);
    }
}

static inline void skip(const char *reason) {
    printf("skipped: %s\n", reason);
    exit(77);
}

/* Ends the program on a failure, and returns any other status. */
static inline fpass_status check(fpass_status status) {
    require(status >= 0, fpass_last_error());
    return status;
}

static inline uint32_t count_devices_or_skip(fpass_api api) {
    uint32_t count = 0;
    if (fpass_device_count(api, &count) != FPASS_OK) {
        skip(fpass_last_error());
    }
    return count;
}

/* Makes a context that needs no display current on this thread. */
static inline void open_headless_gl(void) {
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    eglQueryDevicesEXT(16, devices, &count);
    for (EGLint i = 0; i < count; i++) {
        EGLDisplay display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL);
        if (eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API)) {
            EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
            if (context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
                return;
            }
        }
    }
    skip("no EGL device gives an OpenGL context");
}

static inline void close_headless_gl(void) {
    EGLDisplay display = eglGetCurrentDisplay();
    EGLContext context = eglGetCurrentContext();
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
}

/* Stands for your drawing: reads a texture through GL, and checks every pixel's colour. */
static inline void draw_and_check(GLuint texture, unsigned red, unsigned green, unsigned blue) {
    GLint width = 0, height = 0;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height);
    require(width > 0 && height > 0, "the texture is empty");

    const size_t bytes = (size_t)width * (size_t)height * 4;
    uint8_t *rgba = (uint8_t *)calloc(bytes, 1);
    require(rgba != NULL, "out of memory");
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    for (size_t i = 0; i < bytes; i += 4) {
        require(rgba[i] == red && rgba[i + 1] == green && rgba[i + 2] == blue, "a pixel is wrong");
    }
    free(rgba);
}

#endif
