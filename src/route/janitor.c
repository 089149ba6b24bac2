#include "route/janitor.h"

#include "driver/os.h"
#include "endpoint/gl.h"
#include "route/rescue.h"

#include <stdlib.h>

enum { POLL_NS = 500000 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    storage *all; /* Every storage that still has a part. */
    fpass_endpoint *probed;
    pthread_t thread;
    bool running, joinable, exiting;
} janitor = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void) {
    pthread_mutex_lock(&janitor.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&janitor.lock);
}

static void wait_until(uint64_t deadline_ns) {
    os_cond_wait_until(&janitor.changed, &janitor.lock, deadline_ns);
}

/* A thread that is no longer running needs the lock no more. */
static void join_idle_thread(void) {
    if (janitor.joinable && !janitor.running) {
        os_thread_join(janitor.thread);
        janitor.joinable = false;
    }
}

/* Drivers shut down at exit, and must find neither a wait that never ends nor the thread inside
 * them. */
static void stop_at_exit(void) {
    rescue_from_faults();
    lock();
    janitor.exiting = true;
    pthread_cond_broadcast(&janitor.changed);
    while (janitor.running) {
        wait_until(UINT64_MAX);
    }
    join_idle_thread();
    unlock();
}

/* The parent's storage stays listed, with parts that are not the child's to free. */
static void restart_in_child(void) {
    for (storage *store = janitor.all; store; store = store->next) {
        store->retired = store->has_gl_names[WRITER] = store->has_gl_names[READER] = false;
        store->watched = false;
        store->freeing = true;
    }
    janitor.probed = NULL;
    janitor.running = janitor.joinable = false;
    os_cond_init(&janitor.changed);
    unlock();
}

static void start_up(void) {
    os_cond_init(&janitor.changed);
    pthread_atfork(lock, unlock, restart_in_child);
    (void)atexit(stop_at_exit);
}

void janitor_register(storage *store) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
    store->users = 1;
    store->has_other_parts = true;
    for (side which = WRITER; which < SIDES; which++) {
        store->has_gl_names[which] = store->side[which].endpoint->api == FPASS_API_GL;
    }
    lock();
    store->next = janitor.all;
    janitor.all = store;
    unlock();
}

static void free_if_empty(storage *store) {
    if (store->has_other_parts || store->has_gl_names[WRITER] || store->has_gl_names[READER]) {
        return;
    }
    storage **link = &janitor.all;
    while (*link != store) {
        link = &(*link)->next;
    }
    *link = store->next;
    free(store);
}

static bool names_are_garbage(const storage *store) {
    return store->retired && !(store->entangled && store->has_other_parts);
}

static void announce_garbage(const storage *store) {
    for (side which = WRITER; which < SIDES; which++) {
        if (store->has_gl_names[which] && names_are_garbage(store)) {
            store->side[which].endpoint->has_garbage = true;
        }
    }
}

static void retire(storage *store) {
    store->retired = true;
    store->side[WRITER].endpoint->retiring++;
    store->side[READER].endpoint->retiring++;
    announce_garbage(store);
}

/* Both of these let go of the lock meanwhile. The part that they free keeps the struct. */
static void free_other_parts(storage *store) {
    store->freeing = true;
    unlock();
    storage_free_other_parts(store);
    lock();
    store->has_other_parts = false;
    store->side[WRITER].endpoint->retiring--;
    store->side[READER].endpoint->retiring--;
    announce_garbage(store);
    free_if_empty(store);
    pthread_cond_broadcast(&janitor.changed);
}

static void free_gl_names(storage *store, side which, bool context_is_current) {
    unlock();
    storage_leave_gl(store, which, context_is_current);
    lock();
    store->has_gl_names[which] = false;
    free_if_empty(store);
}

static bool is_due(const storage *store) {
    return store->retired && store->has_other_parts;
}

static void run_probe(void) {
    fpass_endpoint *endpoint = janitor.probed;
    janitor.probed = endpoint->next_probed;
    unlock();
    endpoint->probe(endpoint);
    lock();
    endpoint->is_probed = false;
    endpoint->retiring--;
    endpoint_unreference(endpoint);
    pthread_cond_broadcast(&janitor.changed);
}

/* Runs one probe, or frees one storage that the GPU is done with. Returns whether any is left. */
static bool work(void) {
    if (janitor.probed) {
        run_probe();
        return true;
    }
    bool any_due = false;
    for (storage *store = janitor.all; store; store = store->next) {
        if (!(is_due(store) || store->watched) || store->freeing) {
            continue;
        }
        any_due = true;
        unlock(); /* The driver may block, and only this thread frees `store`. */
        bool finished = storage_poll_compute(store) != FPASS_AGAIN;
        lock();
        store->watched &= !finished;
        if (finished && is_due(store)) {
            free_other_parts(store);
            return true;
        }
    }
    if (any_due && !janitor.probed) {
        wait_until(os_deadline(POLL_NS));
    }
    return any_due || janitor.probed;
}

static void *run(void *unused) {
    lock();
    while (!janitor.exiting && work()) {
    }
    janitor.running = false;
    pthread_cond_broadcast(&janitor.changed);
    unlock();
    return unused;
}

/* If there is no thread to be had, the work waits for the next call. */
static void start_thread(void) {
    join_idle_thread();
    if (!janitor.running && !janitor.exiting) {
        janitor.running = janitor.joinable =
            os_thread_start(&janitor.thread, "fpass-free", run, NULL);
    }
}

static void drop_storage_user(storage *store) {
    if (--store->users == 0) {
        retire(store);
        start_thread();
    }
}

void janitor_release(storage *store) {
    if (store) {
        lock();
        store->watched = store->route->rescue != NULL;
        drop_storage_user(store);
        if (store->watched) {
            start_thread();
        }
        unlock();
    }
}

void janitor_release_hold(storage *store) {
    lock();
    drop_storage_user(store);
    unlock();
}

void janitor_visit(void (*visit)(storage *, void *context), void *context) {
    lock();
    for (storage *store = janitor.all; store; store = store->next) {
        if (!store->freeing) {
            visit(store, context);
        }
    }
    unlock();
}

bool janitor_probe(fpass_endpoint *endpoint, void (*probe)(fpass_endpoint *)) {
    lock();
    if (!endpoint->is_probed) {
        start_thread();
    }
    bool queued = !endpoint->is_probed && janitor.running && !janitor.exiting;
    if (queued) {
        endpoint->is_probed = true;
        endpoint->retiring++;
        endpoint->references++;
        endpoint->probe = probe;
        endpoint->next_probed = janitor.probed;
        janitor.probed = endpoint;
        pthread_cond_broadcast(&janitor.changed);
    }
    unlock();
    return queued;
}

void janitor_discard(storage *store) {
    while (storage_poll_compute(store) == FPASS_AGAIN) {
        os_sleep_ns(POLL_NS);
    }
    side gl = pairing_gl_side(&store->pair);
    lock();

    retire(store);
    if (gl == SIDES) {
        store->has_gl_names[WRITER] = store->has_gl_names[READER] = false; /* None were made. */
    }
    free_other_parts(store);
    if (gl != SIDES) {
        free_gl_names(store, gl, true);
    }
    unlock();
}

/* The side that has names in this context, or SIDES. */
static side resident_side(const storage *store, const fpass_endpoint *gl) {
    side which = WRITER;
    while (which < SIDES && !(store->has_gl_names[which] && store->side[which].endpoint == gl)) {
        which++;
    }
    return which;
}

static bool is_garbage_in(const storage *store, const fpass_endpoint *gl) {
    return resident_side(store, gl) != SIDES && names_are_garbage(store);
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
    lock();
    gl->has_garbage = false;
    bool may_put_off = count_garbage(gl) <= most_put_off;
    bool quick_only = false;
    for (storage *store; (store = find_garbage(gl, quick_only));) {
        if (may_put_off && store->route->may_leave_gl) {
            unlock();
            quick_only = !store->route->may_leave_gl(store);
            lock();
            if (quick_only) {
                gl->has_garbage = true;
                continue;
            }
        }
        free_gl_names(store, resident_side(store, gl), true);
    }
    unlock();
}

void janitor_collect(fpass_endpoint *gl) {
    if (gl->has_garbage) {
        collect(gl, FPASS_MAX_SLOTS);
    }
}

static bool gpu_may_use_gl_memory(const fpass_endpoint *gl) {
    for (const storage *store = janitor.all; store; store = store->next) {
        if (is_due(store) && store->entangled &&
            (store->side[WRITER].endpoint == gl || store->side[READER].endpoint == gl)) {
            return !janitor.exiting;
        }
    }
    return false;
}

fpass_status janitor_wait_for_gl_memory(fpass_endpoint *gl, uint64_t deadline_ns) {
    lock();
    while (gpu_may_use_gl_memory(gl) && os_now_ns() < deadline_ns) {
        wait_until(deadline_ns);
    }
    fpass_status status = gpu_may_use_gl_memory(gl) ? FPASS_AGAIN : FPASS_OK;
    unlock();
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
    lock();
    for (storage *store; (store = find_resident(gl));) {
        if (is_due(store) && store->entangled && janitor.running) {
            wait_until(UINT64_MAX);
            continue;
        }
        if (store->retired) {
            free_gl_names(store, resident_side(store, gl), context_is_current);
            continue;
        }
        /* As one more user, this keeps the thread away from live storage. */
        side which = resident_side(store, gl);
        store->users++;
        unlock();
        storage_leave_gl(store, which, context_is_current);
        lock();
        store->has_gl_names[which] = false;
        drop_storage_user(store);
    }
    unlock();
}

/* The GL endpoint that has a registration of this CUDA endpoint's, if its context is here. */
static fpass_endpoint *current_gl_beside(const fpass_endpoint *cuda) {
    for (storage *store = janitor.all; store; store = store->next) {
        for (side which = WRITER; which < SIDES; which++) {
            fpass_endpoint *gl = store->side[which].endpoint;
            if (store->has_gl_names[which] && store->entangled && names_are_garbage(store) &&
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
    lock();
    if (--endpoint->users > 0) {
        unlock();
        return;
    }
    while (endpoint->retiring > 0 && !janitor.exiting) {
        start_thread();
        wait_until(os_deadline(POLL_NS));
        unlock(); /* That storage's work may be waiting for this thread's context. */
        rescue_from_lost_gl();
        lock();
    }
    join_idle_thread();
    bool process_is_ending = endpoint->retiring > 0;
    fpass_endpoint *gl = process_is_ending ? NULL : current_gl_beside(endpoint);
    unlock();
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
