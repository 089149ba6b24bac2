/* The plain ways to move a buffer. */
#include "bench/methods.h"

#include <string.h>

typedef struct plain_transfer {
    size_t bytes;
    void *source, *device_target, *bounce;
    GLuint buffers[FPASS_MAX_SLOTS];
    cu_resource resources[FPASS_MAX_SLOTS];
} plain_transfer;

/* Moves the stamped source into a slot's buffer. */
typedef bool mover(trial *t, plain_transfer *s, uint32_t slot);

static bool open_source(trial *t) {
    plain_transfer *s = t->state;
    s->bytes = transfer_bytes(t->job);
    return allocate_memory(t, t->job.source, s->bytes, &s->source);
}

static bool open_buffers(trial *t, GLenum usage) {
    plain_transfer *s = t->state;
    for (uint32_t slot = 0; slot < t->job.slots; slot++) {
        s->buffers[slot] = plain_buffer(GL_ARRAY_BUFFER, transfer_bytes(t->job), usage);
    }
    return gl_check(t->trouble) && open_source(t);
}

static void close_transfer(trial *t) {
    plain_transfer *s = t->state;
    unregister_all(t, s->resources, t->job.slots);
    glDeleteBuffers((GLsizei)t->job.slots, s->buffers);
    release_memory(t, t->job.source, s->source);
    release_memory(t, MEMORY_DEVICE, s->device_target);
    release_memory(t, MEMORY_PINNED, s->bounce);
}

static bool run_into_gl(trial *t, uint32_t first, uint32_t count, mover *move) {
    plain_transfer *s = t->state;
    for (uint32_t number = first; number < first + count; number++) {
        uint32_t slot = number % t->job.slots;
        if (!stamp_source(t, s->source, stamp_of(number)) || !move(t, s, slot)) {
            return false;
        }
        probe_buffer(t->rig->probe, s->buffers[slot], s->bytes, stamp_of(number));
    }
    return true;
}

/* CUDA has read pageable memory by the time it returns; pinned memory it has not. */
static bool copy_source(trial *t, plain_transfer *s, void *target) {
    return CUDA(t, cuMemcpyAsync, (cu_pointer)target, (cu_pointer)s->source, s->bytes, t->stream) &&
           (t->job.source == MEMORY_MALLOC || source_is_in_stream_order(t) ||
            CUDA(t, cuStreamSynchronize, t->stream));
}

static bool open_memcpy(trial *t) {
    plain_transfer *s = t->state;
    return open_source(t) && allocate_memory(t, MEMORY_DEVICE, s->bytes, &s->device_target);
}

static bool run_memcpy(trial *t, uint32_t first, uint32_t count) {
    plain_transfer *s = t->state;
    bool ok = true;
    for (uint32_t number = first; ok && number < first + count; number++) {
        ok = stamp_source(t, s->source, stamp_of(number)) && copy_source(t, s, s->device_target) &&
             check_target(t, s->device_target, stamp_of(number));
    }
    return ok;
}

const mechanism transfer_by_memcpy = {sizeof(plain_transfer), 0, open_memcpy, run_memcpy,
                                      close_transfer};

static bool open_streamed(trial *t) {
    return open_buffers(t, GL_STREAM_DRAW);
}

static bool move_by_buffer_data(trial *t, plain_transfer *s, uint32_t slot) {
    (void)t;
    glBindBuffer(GL_ARRAY_BUFFER, s->buffers[slot]);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)s->bytes, s->bounce ? s->bounce : s->source,
                 GL_STREAM_DRAW);
    return true;
}

static bool run_buffer_data(trial *t, uint32_t first, uint32_t count) {
    return run_into_gl(t, first, count, move_by_buffer_data);
}

const mechanism transfer_by_buffer_data = {sizeof(plain_transfer), 0, open_streamed,
                                           run_buffer_data, close_transfer};

static bool move_by_map_buffer(trial *t, plain_transfer *s, uint32_t slot) {
    glBindBuffer(GL_ARRAY_BUFFER, s->buffers[slot]);
    void *mapped = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    if (!mapped) {
        return gl_check(t->trouble) && trouble_fail(t->trouble, "glMapBuffer failed");
    }
    memcpy(mapped, s->source, s->bytes);
    glUnmapBuffer(GL_ARRAY_BUFFER);
    return true;
}

static bool run_map_buffer(trial *t, uint32_t first, uint32_t count) {
    return run_into_gl(t, first, count, move_by_map_buffer);
}

const mechanism transfer_by_map_buffer = {sizeof(plain_transfer), 0, open_streamed, run_map_buffer,
                                          close_transfer};

static bool open_host(trial *t) {
    plain_transfer *s = t->state;
    return open_streamed(t) && allocate_memory(t, MEMORY_PINNED, s->bytes, &s->bounce);
}

static bool move_by_host(trial *t, plain_transfer *s, uint32_t slot) {
    return copy_source(t, s, s->bounce) && CUDA(t, cuStreamSynchronize, t->stream) &&
           move_by_buffer_data(t, s, slot);
}

static bool run_host(trial *t, uint32_t first, uint32_t count) {
    return run_into_gl(t, first, count, move_by_host);
}

const mechanism transfer_by_host = {sizeof(plain_transfer), 0, open_host, run_host, close_transfer};

static bool open_registered(trial *t) {
    plain_transfer *s = t->state;
    bool ok = open_buffers(t, GL_DYNAMIC_COPY);
    for (uint32_t slot = 0; ok && slot < t->job.slots; slot++) {
        ok = register_buffer(t, s->buffers[slot], CU_GRAPHICS_WRITE_DISCARD, &s->resources[slot]);
    }
    return ok;
}

static bool move_by_cuda_map(trial *t, plain_transfer *s, uint32_t slot) {
    void *mapped = NULL;
    return map_buffer(t, &s->resources[slot], &mapped) && copy_source(t, s, mapped) &&
           CUDA(t, cuGraphicsUnmapResources, 1, &s->resources[slot], t->stream);
}

static bool run_cuda_map(trial *t, uint32_t first, uint32_t count) {
    return run_into_gl(t, first, count, move_by_cuda_map);
}

const mechanism transfer_by_cuda_map = {sizeof(plain_transfer), 0, open_registered, run_cuda_map,
                                        close_transfer};

static bool run_in_place(trial *t, uint32_t first, uint32_t count) {
    plain_transfer *s = t->state;
    for (uint32_t number = first; number < first + count; number++) {
        uint32_t slot = number % t->job.slots;
        void *mapped = NULL;
        if (!map_buffer(t, &s->resources[slot], &mapped) ||
            !stamp_source(t, mapped, stamp_of(number)) ||
            !CUDA(t, cuGraphicsUnmapResources, 1, &s->resources[slot], t->stream)) {
            return false;
        }
        probe_buffer(t->rig->probe, s->buffers[slot], s->bytes, stamp_of(number));
    }
    return true;
}

const mechanism transfer_in_place_by_cuda_map = {sizeof(plain_transfer), 0, open_registered,
                                                 run_in_place, close_transfer};
