#include "route/storage.h"

#include "route/janitor.h"
#include "route/rescue.h"

#include <stdlib.h>

side pairing_gl_side(const pairing *pair) {
    bool writes = pair->endpoint[WRITER]->api == FPASS_API_GL;
    bool reads = pair->endpoint[READER]->api == FPASS_API_GL;
    return writes == reads ? SIDES : writes ? WRITER : READER;
}

static bool is_gl(const storage *store, side which) {
    return store->side[which].endpoint->api == FPASS_API_GL;
}

static bool has_front(const storage *store, side which) {
    return store->side[which].front[0].kind != MEMORY_NONE;
}

fpass_status storage_create(const route *way, const pairing *pair, const frame_layout *layout,
                            storage **made) {
    storage *store = calloc(1, way->storage_size);
    if (!store) {
        return FAIL_NO_MEMORY();
    }
    store->route = way;
    store->pair = *pair;
    store->layout = *layout;
    store->side[WRITER].endpoint = pair->endpoint[WRITER];
    store->side[READER].endpoint = pair->endpoint[READER];
    store->copies = 1;
    janitor_register(store);
    fpass_status status = way->build(store);
    if (status != FPASS_OK) {
        failure cause;
        failure_keep(&cause, status);
        store->untracked = store->entangled; /* Only a map queues work on the way. */
        janitor_discard(store);
        return failure_report(&cause);
    }
    store->copies += has_front(store, WRITER) + has_front(store, READER);
    *made = store;
    return FPASS_OK;
}

memory_kind storage_wanted_kind(const storage *store, side which) {
    if (store->side[which].endpoint->api == FPASS_API_CPU) {
        return MEMORY_HOST;
    }
    bool image = is_gl(store, which) || store->pair.access == FPASS_ACCESS_SURFACE;
    return image && store->layout.format != FPASS_BUFFER ? MEMORY_IMAGE : MEMORY_LINEAR;
}

memory_kind storage_crossing_kind(const storage *store) {
    return store->layout.format == FPASS_BUFFER || store->layout.repacked ? MEMORY_LINEAR
                                                                          : MEMORY_IMAGE;
}

fpass_status storage_allocate(storage *store, side which, memory_kind kind, memory *planes) {
    for (uint32_t index = 0; index < store->layout.planes; index++) {
        TRY(ENDPOINT_CALL(store->side[which].endpoint, allocate, kind, &store->layout.plane[index],
                          &planes[index]));
    }
    return FPASS_OK;
}

memory *storage_lent_planes(storage *store, side which) {
    return has_front(store, which) ? store->side[which].front : store->side[which].back;
}

static fpass_status copy_planes(storage *store, side which, void *queue, memory *target,
                                memory *source) {
    for (uint32_t index = 0; index < store->layout.planes; index++) {
        plane_layout plane = store->layout.plane[index];
        if (store->layout.format == FPASS_BUFFER) {
            plane.row_bytes = store->bytes_used;
        }
        if (plane.row_bytes > 0) {
            TRY(ENDPOINT_CALL(store->side[which].endpoint, copy, queue, &target[index],
                              &source[index], &plane));
        }
    }
    return FPASS_OK;
}

static fpass_status read_back(storage *store, void *queue, memory *target) {
    storage_side *reader = &store->side[READER];
    TRY(copy_planes(store, READER, queue, target, reader->back));
    if (reader->endpoint->ops->note_read) {
        reader->endpoint->ops->note_read(reader->endpoint, &reader->mark);
    }
    return FPASS_OK;
}

fpass_status storage_fill_front(storage *store, void *queue) {
    if (has_front(store, READER) && !store->front_filled) {
        TRY(read_back(store, queue, store->side[READER].front));
        store->front_filled = true;
    }
    return FPASS_OK;
}

fpass_status storage_take(storage *store, side which, void *queue, bool copying) {
    if (which == WRITER) {
        store->front_filled = false;
        store->bytes_used = store->layout.bytes;
    }
    TRY(store->route->take(store, which, queue));
    return which == READER && !copying ? storage_fill_front(store, queue) : FPASS_OK;
}

fpass_status storage_give(storage *store, side which, void *queue) {
    return store->route->give(store, which, queue);
}

fpass_status storage_publish(storage *store, void *queue, bool copying) {
    storage_side *writer = &store->side[WRITER];
    if (!copying && has_front(store, WRITER)) {
        TRY(copy_planes(store, WRITER, queue, writer->back, writer->front));
    }
    return store->route->publish(store, queue);
}

fpass_status storage_copy(storage *store, side which, void *queue, memory *planes) {
    storage_side *own = &store->side[which];
    if (which == WRITER) {
        return copy_planes(store, which, queue, own->back, planes);
    }
    return store->front_filled ? copy_planes(store, which, queue, planes, own->front)
                               : read_back(store, queue, planes);
}

fpass_status storage_abandon(storage *store, side which, void *queue) {
    storage_side *own = &store->side[which];
    return own->endpoint->ops->mark_everything
               ? ENDPOINT_CALL(own->endpoint, mark_everything, &own->mark)
               : storage_give(store, which, queue);
}

fpass_status storage_recover(storage *store, side which, void *queue, fpass_status status) {
    if (status == FPASS_OK) {
        return status;
    }
    failure cause;
    failure_keep(&cause, status);
    store->untracked = true;
    storage_side *own = &store->side[which];
    if (own->endpoint->api == FPASS_API_OPENCL) { /* It has no way to drain a whole context. */
        mark_set(own->endpoint, queue, &own->mark);
    }
    return failure_report(&cause);
}

static fpass_status poll_sides(storage *store, bool gl) {
    for (side which = WRITER; which < SIDES; which++) {
        if (is_gl(store, which) != gl) {
            continue;
        }
        fpass_status status = mark_poll(store->side[which].endpoint, &store->side[which].mark);
        if (status < 0) {
            store->untracked = true;
            rescue_storage(store, which);
            rescue_from_faults();
        }
        TRY(status);
    }
    return FPASS_OK;
}

fpass_status storage_poll_compute(storage *store) {
    return poll_sides(store, false);
}

fpass_status storage_poll(storage *store) {
    TRY(poll_sides(store, false));
    return store->route->poll_gl ? store->route->poll_gl(store) : poll_sides(store, true);
}

static void drain_untracked_work(storage *store) {
    for (side which = WRITER; which < SIDES && store->untracked; which++) {
        endpoint_drain(store->side[which].endpoint, &store->side[which].mark);
    }
    store->untracked = false;
}

static void free_side(storage_side *own) {
    mark_destroy(own->endpoint, &own->mark); /* First, since an event may keep memory alive. */
    for (uint32_t index = 0; index < FPASS_MAX_PLANES; index++) {
        memory_free(own->endpoint, &own->front[index]);
        memory_free(own->endpoint, &own->back[index]);
    }
}

void storage_leave_gl(storage *store, side which, bool context_is_current) {
    if (store->entangled) {
        drain_untracked_work(store);
    }
    if (store->route->leave_gl) {
        store->route->leave_gl(store, context_is_current);
    }
    if (context_is_current) {
        free_side(&store->side[which]);
    }
}

void storage_free_other_parts(storage *store) {
    drain_untracked_work(store);
    for (side which = WRITER; which < SIDES; which++) {
        if (!is_gl(store, which)) {
            free_side(&store->side[which]);
        }
    }
    if (store->route->destroy) {
        store->route->destroy(store);
    }
}
