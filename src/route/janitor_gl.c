/* What the janitor does on its callers' threads: deleting GL's names, and ending endpoints. */
#include "route/janitor_state.h"

#include "endpoint/gl.h"
#include "route/rescue.h"

/* The side that has names in this context, or SIDES. */
static side resident_side(const storage *store, const fpass_endpoint *gl) {
    side which = WRITER;
    while (which < SIDES && !(store->has_gl_names[which] && store->side[which].endpoint == gl)) {
        which++;
    }
    return which;
}

static bool is_garbage_in(const storage *store, const fpass_endpoint *gl) {
    return resident_side(store, gl) != SIDES && storage_names_are_garbage(store);
}

static storage *find_garbage(const fpass_endpoint *gl, bool quick_only) {
    storage *store = janitor.all;
    while (store && !(is_garbage_in(store, gl) && !(quick_only && store->route->may_leave_gl))) {
        store = store->next;
    }
    return store;
}

static unsigned count_garbage(const fpass_endpoint *gl) {
    unsigned count = 0;
    for (const storage *store = janitor.all; store; store = store->next) {
        count += is_garbage_in(store, gl);
    }
    return count;
}

/* Garbage whose end would stall the GL thread is put off, but only so much of it. */
static void collect(fpass_endpoint *gl, unsigned most_put_off) {
    janitor_lock();
    gl->has_garbage = false;
    bool may_put_off = count_garbage(gl) <= most_put_off;
    bool quick_only = false;
    for (storage *store; (store = find_garbage(gl, quick_only));) {
        if (may_put_off && store->route->may_leave_gl) {
            janitor_unlock();
            quick_only = !store->route->may_leave_gl(store);
            janitor_lock();
            if (quick_only) {
                gl->has_garbage = true;
                continue;
            }
        }
        janitor_free_gl_names(store, resident_side(store, gl), true);
    }
    janitor_unlock();
}

void janitor_collect(fpass_endpoint *gl) {
    if (gl->has_garbage) {
        collect(gl, FPASS_MAX_SLOTS);
    }
}

static bool gpu_may_use_gl_memory(const fpass_endpoint *gl) {
    for (const storage *store = janitor.all; store; store = store->next) {
        if (storage_is_due(store) && store->entangled &&
            (store->side[WRITER].endpoint == gl || store->side[READER].endpoint == gl)) {
            return !janitor.exiting;
        }
    }
    return false;
}

fpass_status janitor_wait_for_gl_memory(fpass_endpoint *gl, uint64_t deadline_ns) {
    janitor_lock();
    while (gpu_may_use_gl_memory(gl) && os_now_ns() < deadline_ns) {
        janitor_wait_until(deadline_ns);
    }
    fpass_status status = gpu_may_use_gl_memory(gl) ? FPASS_AGAIN : FPASS_OK;
    janitor_unlock();
    return status;
}

static storage *find_resident(const fpass_endpoint *gl) {
    storage *store = janitor.all;
    while (store && resident_side(store, gl) == SIDES) {
        store = store->next;
    }
    return store;
}

void janitor_clear_context(fpass_endpoint *gl, bool context_is_current) {
    janitor_lock();
    for (storage *store; (store = find_resident(gl));) {
        if (storage_is_due(store) && store->entangled && janitor.running) {
            janitor_wait_until(UINT64_MAX);
            continue;
        }
        if (store->retired) {
            janitor_free_gl_names(store, resident_side(store, gl), context_is_current);
            continue;
        }
        /* As one more user, this keeps the thread away from live storage. */
        side which = resident_side(store, gl);
        store->users++;
        janitor_unlock();
        storage_leave_gl(store, which, context_is_current);
        janitor_lock();
        store->has_gl_names[which] = false;
        janitor_drop_user(store);
    }
    janitor_unlock();
}

/* The GL endpoint that has a registration of this CUDA endpoint's, if its context is here. */
static fpass_endpoint *current_gl_beside(const fpass_endpoint *cuda) {
    for (storage *store = janitor.all; store; store = store->next) {
        for (side which = WRITER; which < SIDES; which++) {
            fpass_endpoint *gl = store->side[which].endpoint;
            if (store->has_gl_names[which] && store->entangled &&
                storage_names_are_garbage(store) &&
                store->side[other_side(which)].endpoint == cuda && gl->users > 0 &&
                gl_check_current(gl) == FPASS_OK) {
                gl->users++;
                return gl;
            }
        }
    }
    return NULL;
}

void endpoint_drop_user(fpass_endpoint *endpoint) {
    janitor_lock();
    if (--endpoint->users > 0) {
        janitor_unlock();
        return;
    }
    while (endpoint->retiring > 0 && !janitor.exiting) {
        janitor_start_thread();
        janitor_wait_until(os_deadline(JANITOR_POLL_NS));
        janitor_unlock(); /* That storage's work may be waiting for this thread's context. */
        rescue_from_lost_gl();
        janitor_lock();
    }
    janitor_join_idle_thread();
    bool process_is_ending = endpoint->retiring > 0;
    fpass_endpoint *gl = process_is_ending ? NULL : current_gl_beside(endpoint);
    janitor_unlock();
    if (process_is_ending) {
        return;
    }
    if (gl) {
        collect(gl, 0);
        endpoint_drop_user(gl);
    }
    if (endpoint->api == FPASS_API_GL) {
        janitor_clear_context(endpoint, gl_check_current(endpoint) == FPASS_OK);
    }
    endpoint_unreference(endpoint);
}

void fpass_endpoint_destroy(fpass_endpoint **endpoint) {
    if (endpoint && *endpoint) {
        if ((*endpoint)->epoch == os_process_epoch()) {
            endpoint_drop_user(*endpoint);
        }
        *endpoint = NULL;
    }
}
