/* A bob deinterlacer on nine PBOs: the source, the even field and the odd field, each as Y, Cb
 * and Cr. They are registered once, and mapped and unmapped one by one. */
#include "bench/methods.h"

enum { PLANES = 3, OUTPUTS = 2 * PLANES, PBOS = PLANES + OUTPUTS };

typedef struct nine_pbos {
    void *decoded;
    fpass_plane source[PLANES];
    GLuint buffers[PBOS], textures[OUTPUTS];
    cu_resource resources[PBOS];
} nine_pbos;

static bool open_pbos(trial *t) {
    nine_pbos *s = t->state;
    if (!allocate_memory(t, MEMORY_MALLOC, tight_planes(t, NULL, s->source), &s->decoded)) {
        return false;
    }
    tight_planes(t, s->decoded, s->source);
    for (int i = 0; i < PBOS; i++) {
        const fpass_plane *plane = &s->source[i % PLANES];
        bool is_source = i < PLANES;
        if (!is_source) {
            s->textures[i - PLANES] = plain_texture(GL_R8, plane->width, plane->height);
        }
        s->buffers[i] = plain_buffer(GL_PIXEL_UNPACK_BUFFER, plane->pitch * plane->height,
                                     is_source ? GL_DYNAMIC_DRAW : GL_DYNAMIC_COPY);
        if (!register_buffer(t, s->buffers[i],
                             is_source ? CU_GRAPHICS_READ_ONLY : CU_GRAPHICS_WRITE_DISCARD,
                             &s->resources[i])) {
            return false;
        }
    }
    return true;
}

static void upload_source(nine_pbos *s) {
    for (int i = 0; i < PLANES; i++) {
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, s->buffers[i]);
        glBufferSubData(GL_PIXEL_UNPACK_BUFFER, 0,
                        (GLsizeiptr)(s->source[i].pitch * s->source[i].height), s->source[i].data);
    }
}

static bool deinterlace(trial *t, nine_pbos *s) {
    fpass_plane mapped[PBOS];
    bool ok = true;
    for (uint32_t i = 0; ok && i < PBOS; i++) {
        mapped[i] = s->source[i % PLANES];
        ok = map_buffer(t, &s->resources[i], &mapped[i].data);
    }
    for (uint32_t i = 0; ok && i < OUTPUTS; i++) {
        ok = workload_bob(t->work, &mapped[i % PLANES], &mapped[PLANES + i], i / PLANES);
    }
    for (uint32_t i = 0; ok && i < PBOS; i++) {
        ok = CUDA(t, cuGraphicsUnmapResources, 1, &s->resources[i], t->stream);
    }
    return ok;
}

static void draw_field(trial *t, nine_pbos *s, size_t parity, uint32_t number) {
    const GLuint *textures = &s->textures[parity * PLANES];
    for (size_t i = 0; i < PLANES; i++) {
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, s->buffers[(1 + parity) * PLANES + i]);
        glBindTexture(GL_TEXTURE_2D, textures[i]);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, (GLsizei)s->source[i].width,
                        (GLsizei)s->source[i].height, GL_RED, GL_UNSIGNED_BYTE, NULL);
    }
    probe_planes(t->rig->probe, textures, stamp_of(number));
}

static bool run_pbos(trial *t, uint32_t first, uint32_t count) {
    nine_pbos *s = t->state;
    for (uint32_t number = first; number < first + 2 * count; number += 2) {
        stamp_fields(s->source, number);
        upload_source(s);
        if (!deinterlace(t, s)) {
            return false;
        }
        draw_field(t, s, 0, number);
        draw_field(t, s, 1, number + 1);
    }
    return true;
}

static void close_pbos(trial *t) {
    nine_pbos *s = t->state;
    unregister_all(t, s->resources, PBOS);
    glDeleteBuffers(PBOS, s->buffers);
    glDeleteTextures(OUTPUTS, s->textures);
    release_memory(t, MEMORY_MALLOC, s->decoded);
}

const mechanism planes_by_pbos = {sizeof(nine_pbos), 1, open_pbos, run_pbos, close_pbos};
