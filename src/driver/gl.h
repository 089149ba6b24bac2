/* OpenGL's entry points, which belong to a context. */
#ifndef FRAMEPASS_DRIVER_GL_H
#define FRAMEPASS_DRIVER_GL_H

#include "driver/platform.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

#include <stdbool.h>

#define GL_CORE_FUNCTIONS(X)                                                                       \
    X(glGetError)                                                                                  \
    X(glGetString)                                                                                 \
    X(glGetStringi)                                                                                \
    X(glGetIntegerv)                                                                               \
    X(glFlush)                                                                                     \
    X(glGetInteger64i_v)                                                                           \
    X(glBindBufferBase)                                                                            \
    X(glBindBufferRange)                                                                           \
    X(glUniform2ui)                                                                                \
    X(glFenceSync)                                                                                 \
    X(glIsSync)                                                                                    \
    X(glClientWaitSync)                                                                            \
    X(glGetIntegeri_v)                                                                             \
    X(glUseProgram)                                                                                \
    X(glGetProgramiv)                                                                              \
    X(glDeleteProgram)                                                                             \
    X(glDeleteSync)                                                                                \
    X(glPixelStorei)                                                                               \
    X(glGenTextures)                                                                               \
    X(glDeleteTextures)                                                                            \
    X(glIsTexture)                                                                                 \
    X(glBindTexture)                                                                               \
    X(glTexParameteri)                                                                             \
    X(glGetTexParameteriv)                                                                         \
    X(glTexImage2D)                                                                                \
    X(glTexSubImage2D)                                                                             \
    X(glReadPixels)                                                                                \
    X(glGenBuffers)                                                                                \
    X(glDeleteBuffers)                                                                             \
    X(glIsBuffer)                                                                                  \
    X(glBindBuffer)                                                                                \
    X(glBufferData)                                                                                \
    X(glBufferSubData)                                                                             \
    X(glCopyBufferSubData)                                                                         \
    X(glMapBufferRange)                                                                            \
    X(glGetBufferParameteri64v)                                                                    \
    X(glGenFramebuffers)                                                                           \
    X(glDeleteFramebuffers)                                                                        \
    X(glBindFramebuffer)                                                                           \
    X(glFramebufferTexture2D)                                                                      \
    X(glCheckFramebufferStatus)                                                                    \
    X(glGenQueries)                                                                                \
    X(glDeleteQueries)                                                                             \
    X(glIsEnabled)                                                                                 \
    X(glEnable)                                                                                    \
    X(glDisable)                                                                                   \
    X(glActiveTexture)                                                                             \
    X(glViewport)                                                                                  \
    X(glDrawBuffers)                                                                               \
    X(glColorMask)                                                                                 \
    X(glGenVertexArrays)                                                                           \
    X(glDeleteVertexArrays)                                                                        \
    X(glBindVertexArray)                                                                           \
    X(glGenSamplers)                                                                               \
    X(glDeleteSamplers)                                                                            \
    X(glBindSampler)                                                                               \
    X(glSamplerParameteri)                                                                         \
    X(glDrawArrays)                                                                                \
    X(glCreateProgram)                                                                             \
    X(glCreateShader)                                                                              \
    X(glShaderSource)                                                                              \
    X(glCompileShader)                                                                             \
    X(glAttachShader)                                                                              \
    X(glDeleteShader)                                                                              \
    X(glLinkProgram)                                                                               \
    X(glGetProgramInfoLog)                                                                         \
    X(glGetUniformLocation)                                                                        \
    X(glUniform1iv)                                                                                \
    X(glUniform2iv)                                                                                \
    X(glUniform4iv)                                                                                \
    X(glUniform4fv)                                                                                \
    X(glUniformMatrix2x3fv)                                                                        \
    X(glUniformMatrix3fv)                                                                          \
    X(glUniformMatrix3x4fv)                                                                        \
    X(glIsFramebuffer)                                                                             \
    X(glReadBuffer)                                                                                \
    X(glBlitFramebuffer)                                                                           \
    X(glIsRenderbuffer)                                                                            \
    X(glBindRenderbuffer)                                                                          \
    X(glGetRenderbufferParameteriv)                                                                \
    X(glUnmapBuffer)                                                                               \
    X(glTexImage3D)                                                                                \
    X(glTexSubImage3D)                                                                             \
    X(glFramebufferTextureLayer)                                                                   \
    X(glGetFramebufferAttachmentParameteriv)

/* OpenGL ES lacks these. */
#define GL_DESKTOP_FUNCTIONS(X)                                                                    \
    X(glClampColor)                                                                                \
    X(glPolygonMode)                                                                               \
    X(glGetTexImage)                                                                               \
    X(glQueryCounter)                                                                              \
    X(glGetQueryObjectui64v)

/* Use each only if its feature below is set. */
#define GL_OPTIONAL_FUNCTIONS(X)                                                                   \
    X(glGetTexLevelParameteriv)                                                                    \
    X(glIsEnabledi)                                                                                \
    X(glEnablei)                                                                                   \
    X(glDisablei)                                                                                  \
    X(glColorMaski)                                                                                \
    X(glViewportIndexedfv)                                                                         \
    X(glClipControl)                                                                               \
    X(glPauseTransformFeedback)                                                                    \
    X(glResumeTransformFeedback)                                                                   \
    X(glGetTextureLevelParameteriv)                                                                \
    X(glTexStorage3D)                                                                              \
    X(glTexStorageMem3DEXT)                                                                        \
    X(glTexStorage2D)                                                                              \
    X(glCopyImageSubData)                                                                          \
    X(glGetTextureParameteriv)                                                                     \
    X(glBufferStorage)                                                                             \
    X(glMemoryBarrier)                                                                             \
    X(glClearBufferSubData)                                                                        \
    X(glGetFloatv)                                                                                 \
    X(glPixelTransferf)                                                                            \
    X(glCreateShaderProgramv)                                                                      \
    X(glBindImageTexture)                                                                          \
    X(glDispatchCompute)                                                                           \
    X(glGetUnsignedBytevEXT)                                                                       \
    X(glGetUnsignedBytei_vEXT)                                                                     \
    X(glCreateMemoryObjectsEXT)                                                                    \
    X(glDeleteMemoryObjectsEXT)                                                                    \
    X(glMemoryObjectParameterivEXT)                                                                \
    X(glImportMemoryFdEXT)                                                                         \
    X(glTexStorageMem2DEXT)                                                                        \
    X(glBufferStorageMemEXT)                                                                       \
    X(glGenSemaphoresEXT)                                                                          \
    X(glDeleteSemaphoresEXT)                                                                       \
    X(glImportSemaphoreFdEXT)                                                                      \
    X(glWaitSemaphoreEXT)                                                                          \
    X(glSignalSemaphoreEXT)                                                                        \
    X(glCreateSemaphoresNV)                                                                        \
    X(glSemaphoreParameterivNV)                                                                    \
    X(glSemaphoreParameterui64vEXT)

#define GL_DECLARE_FUNCTION(name) __typeof__(name) *name;
typedef struct gl_driver {
    GL_CORE_FUNCTIONS(GL_DECLARE_FUNCTION)
    GL_DESKTOP_FUNCTIONS(GL_DECLARE_FUNCTION)
    GL_OPTIONAL_FUNCTIONS(GL_DECLARE_FUNCTION)

    long version; /* Such as 45. */
    bool is_es, is_compatibility, has_target_query, has_level_query;
    bool has_16_bit_fractions, has_float_targets, has_float_filter;
    bool has_srgb_control, has_indexed_state, has_viewport_array, has_clip_control;
    bool has_sample_mask, has_clip_distances, has_feedback_objects, has_named_level_query;
    bool has_texture_storage, has_copy_image, has_formatless_loads, has_compute;
    bool has_buffer_storage, has_query_buffer, has_barriers;
    bool has_memory_import, has_semaphore_import, has_timelines;
    bool has_uuid_only; /* It imports only Windows' handles, but still tells which GPU draws. */
} gl_driver;

/* For the current context. False if that is older than OpenGL 3.3 or OpenGL ES 3.0. */
bool gl_driver_load(gl_driver *gl, gl_get_proc_address *proc_address);

#endif
