/* GL's external objects, over a context that lacks them. An imported texture or buffer is an
 * ordinary one, which a wait fills from the shared memory and a signal empties into it. */
#include "faults/standin/core.h"

#include <dlfcn.h>
#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <framepass/framepass.h>
#include <string.h>

/* A memory object, a semaphore, or a texture or buffer with imported storage. */
typedef struct named {
    object object;
    void *gl_context;
    GLuint name;
    payload *payload;
    bool dedicated, timeline;
    uint64_t value;
    cu_array_desc image;
    size_t bytes;
} named;

static const char MEMORY[] = "GL memory object", SEMAPHORE[] = "GL semaphore";
static const char TEXTURE[] = "GL imported texture", BUFFER[] = "GL imported buffer";

static void release_named(void *self) {
    payload_release(((named *)self)->payload);
}

static named *find(const char *kind, GLuint name) {
    named *found = object_next(NULL, kind);
    while (found && (found->name != name || found->gl_context != gl_current_context())) {
        found = object_next(found, kind);
    }
    return found;
}

static named *require(const char *kind, GLuint name) {
    return object_check(find(kind, name), kind);
}

static named *create(const char *kind, GLuint name) {
    RULE(gl_current_context(), "a GL call needs a current context");
    named *stale = find(kind, name); /* Of a destroyed context that had this address. */
    if (stale) {
        object_destroy(stale);
    }
    named *made = object_create(kind, sizeof *made, NULL);
    made->object.release = release_named;
    made->gl_context = gl_current_context();
    made->name = name;
    return made;
}

static void generate(const char *kind, GLsizei count, GLuint *names) {
    static GLuint last;
    for (GLsizei i = 0; i < count; i++) {
        names[i] = create(kind, ++last)->name;
    }
}

static void forget(const char *kind, GLsizei count, const GLuint *names) {
    RULE(gl_current_context(), "a GL call needs a current context");
    for (GLsizei i = 0; i < count; i++) {
        if (find(kind, names[i])) {
            object_destroy(find(kind, names[i]));
        }
    }
}

/* A planned failure is a real GL error. */
#define ENTER_OR_RAISE(name)                                                                       \
    ENTER_AS(name, ANY_THREAD);                                                                    \
    if (self.result != CU_SUCCESS) {                                                               \
        glEnable(GL_NONE);                                                                         \
        return;                                                                                    \
    }

static void create_memory_objects(GLsizei count, GLuint *names) {
    LOCK_AS("glCreateMemoryObjectsEXT");
    generate(MEMORY, count, names);
}

static void delete_memory_objects(GLsizei count, const GLuint *names) {
    LOCK_AS("glDeleteMemoryObjectsEXT");
    forget(MEMORY, count, names);
}

static void set_memory_parameter(GLuint name, GLenum parameter, const GLint *value) {
    ENTER_OR_RAISE("glMemoryObjectParameterivEXT");
    named *memory = require(MEMORY, name);
    RULE(parameter == GL_DEDICATED_MEMORY_OBJECT_EXT && !memory->payload,
         "set it before the import");
    memory->dedicated = *value;
}

static void import_memory(GLuint name, GLuint64 bytes, GLenum type, GLint fd) {
    ENTER_OR_RAISE("glImportMemoryFdEXT");
    named *memory = require(MEMORY, name);
    const payload *source = memory->payload = payload_import(fd, machine.drawing_gpu);
    RULE(type == GL_HANDLE_TYPE_OPAQUE_FD_EXT && source->pages && source->pages->bytes == bytes &&
             source->dedicated == memory->dedicated,
         "type, size and dedication must be Vulkan's");
}

static named *give_storage(const char *kind, GLenum binding, GLuint memory, GLuint64 offset) {
    GLint name = 0;
    glGetIntegerv(binding, &name);
    payload *source = require(MEMORY, memory)->payload;
    RULE(source && offset == 0, "the memory must have been imported, and the offset be Vulkan's");
    named *made = create(kind, (GLuint)name);
    made->payload = source;
    source->references++;
    return made;
}

static void import_texture(GLenum binding, GLsizei levels, GLuint memory, GLuint64 offset) {
    named *made = give_storage(TEXTURE, binding, memory, offset);
    RULE(levels == 1 && gl_texture_shape(made->name, &made->image) &&
             shape_equals(&made->image, &made->payload->image),
         "size, format and levels must be Vulkan's");
    made->bytes = array_bytes(&made->image);
}

static void texture_storage(GLenum target, GLsizei levels, GLenum format, GLsizei width,
                            GLsizei height, GLuint memory, GLuint64 offset) {
    ENTER_OR_RAISE("glTexStorageMem2DEXT");
    glTexStorage2D(target, levels, format, width, height);
    import_texture(GL_TEXTURE_BINDING_2D, levels, memory, offset);
}

static void volume_storage(GLenum target, GLsizei levels, GLenum format, GLsizei width,
                           GLsizei height, GLsizei depth, GLuint memory, GLuint64 offset) {
    ENTER_OR_RAISE("glTexStorageMem3DEXT");
    glTexStorage3D(target, levels, format, width, height, depth);
    import_texture(GL_TEXTURE_BINDING_3D, levels, memory, offset);
}

static void buffer_storage(GLenum target, GLsizeiptr bytes, GLuint memory, GLuint64 offset) {
    ENTER_OR_RAISE("glBufferStorageMemEXT");
    RULE(target == GL_COPY_WRITE_BUFFER, "the stand-in knows no other target's binding");
    glBufferStorage(target, bytes, NULL, GL_DYNAMIC_STORAGE_BIT);
    named *made = give_storage(BUFFER, target, memory, offset);
    made->bytes = (size_t)bytes;
    RULE(made->bytes <= made->payload->pages->bytes, "the buffer must fit the memory");
}

static void set_texture_parameter(GLenum target, GLenum parameter, GLint value) {
    if (parameter != GL_TEXTURE_TILING_EXT) {
        glTexParameteri(target, parameter, value);
    }
}

static void delete_textures(GLsizei count, const GLuint *names) {
    LOCK_AS("glDeleteTextures");
    forget(TEXTURE, count, names);
    glDeleteTextures(count, names);
}

/* OpenGL ES tells only of a buffer that is bound. */
static void *mapping_of(GLuint buffer) {
    void *mapping = NULL;
    GLint bound = 0;
    glGetIntegerv(GL_COPY_READ_BUFFER_BINDING, &bound);
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    glGetBufferPointerv(GL_COPY_READ_BUFFER, GL_BUFFER_MAP_POINTER, &mapping);
    glBindBuffer(GL_COPY_READ_BUFFER, (GLuint)bound);
    return mapping;
}

static void delete_buffers(GLsizei count, const GLuint *names) {
    LOCK_AS("glDeleteBuffers");
    forget(BUFFER, count, names);
    for (GLsizei i = 0; i < count; i++) {
        void *mapping = glIsBuffer(names[i]) ? mapping_of(names[i]) : NULL;
        RULE(!mapping || !block_at((uintptr_t)mapping), "CUDA still has the mapping pinned");
    }
    glDeleteBuffers(count, names);
}

static void create_semaphores(GLsizei count, GLuint *names) {
    LOCK_AS("glGenSemaphoresEXT");
    generate(SEMAPHORE, count, names);
}

static void delete_semaphores(GLsizei count, const GLuint *names) {
    LOCK_AS("glDeleteSemaphoresEXT");
    forget(SEMAPHORE, count, names);
}

static void set_semaphore_type(GLuint name, GLenum parameter, const GLint *value) {
    enum { SEMAPHORE_TYPE = 0x95B3, TIMELINE = 0x95B5 };
    ENTER_OR_RAISE("glSemaphoreParameterivNV");
    require(SEMAPHORE, name)->timeline = parameter == SEMAPHORE_TYPE && *value == TIMELINE;
}

static void set_semaphore_value(GLuint name, GLenum parameter, const GLuint64 *value) {
    LOCK_AS("glSemaphoreParameterui64vEXT");
    (void)parameter;
    require(SEMAPHORE, name)->value = *value;
}

static void import_semaphore(GLuint name, GLenum type, GLint fd) {
    ENTER_OR_RAISE("glImportSemaphoreFdEXT");
    named *semaphore = require(SEMAPHORE, name);
    const payload *source = semaphore->payload = payload_import(fd, machine.drawing_gpu);
    RULE(type == GL_HANDLE_TYPE_OPAQUE_FD_EXT && !source->pages &&
             source->timeline == semaphore->timeline,
         "the type must be Vulkan's");
}

static void move_contents(const char *kind, GLuint count, const GLuint *names, bool to_gl) {
    for (GLuint i = 0; i < count; i++) {
        const named *each = require(kind, names[i]);
        const cu_array_desc *shape = kind == TEXTURE ? &each->image : NULL;
        if (to_gl) {
            gl_upload_on(STANDIN_SHARED_TO_GL, each->name, shape, each->payload->pages->data,
                         each->bytes);
        } else {
            gl_download_on(STANDIN_SHARED_FROM_GL, each->name, shape, each->payload->pages->data,
                           each->bytes);
            gl_spoil(each->name, shape, each->bytes);
        }
    }
}

static void wait_semaphore(GLuint name, GLuint buffer_count, const GLuint *buffers,
                           GLuint texture_count, const GLuint *textures, const GLenum *layouts) {
    LOCK_AS("glWaitSemaphoreEXT");
    (void)layouts;
    const named *semaphore = require(SEMAPHORE, name);
    payload *shared = semaphore->payload;
    mark signal = semaphore_wait(shared, semaphore->value);
    mark_await(signal);
    shared->stalls_gl |= mark_was_lost(signal) && !shared->rescued;
    move_contents(BUFFER, buffer_count, buffers, true);
    move_contents(TEXTURE, texture_count, textures, true);
}

static void signal_semaphore(GLuint name, GLuint buffer_count, const GLuint *buffers,
                             GLuint texture_count, const GLuint *textures, const GLenum *layouts) {
    LOCK_AS("glSignalSemaphoreEXT");
    (void)layouts;
    const named *semaphore = require(SEMAPHORE, name);
    semaphore->payload->never_signals |= machine.gl_is_hung || machine.gl_is_lost;
    move_contents(BUFFER, buffer_count, buffers, false);
    move_contents(TEXTURE, texture_count, textures, false);
    semaphore_signal(semaphore->payload, semaphore->value, (mark){0});
}

static const char *const extensions[] = {"GL_EXT_memory_object_fd", "GL_EXT_semaphore_fd",
                                         "GL_NV_timeline_semaphore"};

static GLuint added_extensions(void) {
    standin_machine now = standin_get_machine();
    return now.drawing_gpu == STANDIN_NO_GPU || now.gl_cannot_import ? 0
           : now.gl_has_timelines                                    ? 3
                                                                     : 2;
}

static void get_integer(GLenum name, GLint *value) {
    GLint added = name == GL_NUM_EXTENSIONS ? (GLint)added_extensions() : 0;
    LOCK_AS("glGetIntegerv");
    glGetIntegerv(name, value);
    *value += added;
}

static const GLubyte *get_extension(GLenum name, GLuint index) {
    GLuint added = added_extensions();
    if (index < added) {
        return (const GLubyte *)extensions[index];
    }
    const GLubyte *real = glGetStringi(name, index - added);
    return strcmp((const char *)real, extensions[0]) == 0 ? (const GLubyte *)"hidden" : real;
}

static void get_device_uuid(GLenum name, GLuint index, GLubyte *uuid) {
    (void)name, (void)index;
    memcpy(uuid, standin_uuid(standin_get_machine().drawing_gpu).bytes, GL_UUID_SIZE_EXT);
}

static void get_driver_uuid(GLenum name, GLubyte *uuid) {
    (void)name;
    memcpy(uuid, DRIVER_UUID, GL_UUID_SIZE_EXT);
}

static GLboolean is_sync(GLsync sync) {
    LOCK_AS("glIsSync");
    return !machine.gl_is_lost && glIsSync(sync);
}

/* As NVIDIA's GL answers: an error for signed normalised samples, and 8 bits for 4. */
static void get_attachment_parameter(GLenum target, GLenum point, GLenum name, GLint *value) {
    GLint told = *value;
    glGetFramebufferAttachmentParameteriv(target, point, name, &told);
    bool is_size =
        name >= GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE && name <= GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE;
    if (name == GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE && told == GL_SIGNED_NORMALIZED) {
        glEnable(GL_NONE);
    } else {
        *value = is_size && told == 4 ? 8 : told;
    }
}

static void *find_function(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } replaced[] = {{"glCreateMemoryObjectsEXT", create_memory_objects},
                    {"glDeleteMemoryObjectsEXT", delete_memory_objects},
                    {"glMemoryObjectParameterivEXT", set_memory_parameter},
                    {"glImportMemoryFdEXT", import_memory},
                    {"glTexStorageMem2DEXT", texture_storage},
                    {"glTexStorageMem3DEXT", volume_storage},
                    {"glBufferStorageMemEXT", buffer_storage},
                    {"glTexParameteri", set_texture_parameter},
                    {"glDeleteTextures", delete_textures},
                    {"glDeleteBuffers", delete_buffers},
                    {"glGenSemaphoresEXT", create_semaphores},
                    {"glCreateSemaphoresNV", create_semaphores},
                    {"glDeleteSemaphoresEXT", delete_semaphores},
                    {"glSemaphoreParameterivNV", set_semaphore_type},
                    {"glSemaphoreParameterui64vEXT", set_semaphore_value},
                    {"glImportSemaphoreFdEXT", import_semaphore},
                    {"glWaitSemaphoreEXT", wait_semaphore},
                    {"glSignalSemaphoreEXT", signal_semaphore},
                    {"glGetIntegerv", get_integer},
                    {"glGetStringi", get_extension},
                    {"glGetUnsignedBytei_vEXT", get_device_uuid},
                    {"glGetUnsignedBytevEXT", get_driver_uuid},
                    {"glGetFramebufferAttachmentParameteriv", get_attachment_parameter},
                    {"glIsSync", is_sync}};
    for (size_t i = 0; i < sizeof replaced / sizeof *replaced; i++) {
        if (strcmp(name, replaced[i].name) == 0) {
            return replaced[i].function;
        }
    }
    return eglGetProcAddress(name);
}

/* Takes the library's place in any program that loads the stand-in first, so that a test
 * which knows nothing of it gets these functions too. */
fpass_status fpass_gl_open(const fpass_gl_desc *desc, fpass_endpoint **endpoint) {
    __typeof__(fpass_gl_open) *real = dlsym(RTLD_NEXT, "fpass_gl_open");
    if (desc && (desc->struct_size != sizeof *desc || desc->get_proc_address)) {
        return real(desc, endpoint);
    }
    fpass_gl_desc ours = desc ? *desc : FPASS_INIT(fpass_gl_desc);
    ours.get_proc_address = find_function;
    return real(&ours, endpoint);
}
