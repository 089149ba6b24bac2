/* The usual way from a GL texture into CUDA: glGetTexImage into a PBO, which is then mapped. */
#include "bench/methods.h"

typedef struct pbo_ring {
    GLuint texture, buffers[FPASS_MAX_SLOTS];
    cu_resource resources[FPASS_MAX_SLOTS];
} pbo_ring;

static bool open_pbo(trial *t) {
    pbo_ring *ring = t->state;
    ring->texture = plain_texture(GL_RGBA8, t->job.width, t->job.height);
    for (uint32_t slot = 0; slot < t->job.slots; slot++) {
        ring->buffers[slot] = plain_buffer(
            GL_PIXEL_PACK_BUFFER, (size_t)t->job.width * t->job.height * 4, GL_DYNAMIC_COPY);
        if (!gl_check(t->trouble) || !register_buffer(t, ring->buffers[slot], CU_GRAPHICS_READ_ONLY,
                                                      &ring->resources[slot])) {
            return false;
        }
    }
    return true;
}

static bool run_pbo(trial *t, uint32_t first, uint32_t count) {
    pbo_ring *ring = t->state;
    for (uint32_t number = first; number < first + count; number++) {
        uint32_t slot = number % t->job.slots;
        probe_paint(t->rig->probe, ring->texture, t->job.width, t->job.height, stamp_of(number));
        glBindTexture(GL_TEXTURE_2D, ring->texture);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, ring->buffers[slot]);
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
        fpass_plane plane = tight_plane(t, NULL);
        if (!map_buffer(t, &ring->resources[slot], &plane.data) ||
            !workload_check(t->work, &plane, stamp_of(number)) ||
            !CUDA(t, cuGraphicsUnmapResources, 1, &ring->resources[slot], t->stream)) {
            return false;
        }
    }
    return true;
}

static void close_pbo(trial *t) {
    pbo_ring *ring = t->state;
    unregister_all(t, ring->resources, t->job.slots);
    glDeleteBuffers((GLsizei)t->job.slots, ring->buffers);
    glDeleteTextures(1, &ring->texture);
}

const mechanism readback_by_pbo = {sizeof(pbo_ring), 0, open_pbo, run_pbo, close_pbo};
