/* The memory behind one slot, and the table of the route that carries it across.
 *
 * Each side has `back` planes, which cross. Where those are not what the side asked to
 * see, it also has `front` planes: a writer's are copied to the back when it is done,
 * and a reader's are filled from the back before it starts. */
#ifndef FRAMEPASS_ROUTE_STORAGE_H
#define FRAMEPASS_ROUTE_STORAGE_H

#include "endpoint/endpoint.h"

typedef enum side { WRITER, READER, SIDES } side;

static inline side other_side(side one) {
    return one == WRITER ? READER : WRITER;
}

/* What a channel asks of a route. */
typedef struct pairing {
    fpass_endpoint *endpoint[SIDES];
    fpass_mode mode;
    fpass_access access;
    bool holdable;
    uint32_t slots;
} pairing;

/* SIDES unless exactly one is GL. That side's context is needed to make storage. */
side pairing_gl_side(const pairing *pair);

typedef struct storage storage;

typedef struct route {
    const char *name;
    size_t storage_size; /* Of the route's own struct, which starts with a storage. */
    /* The checks that need no memory, and whose failure says why the route is out. */
    fpass_status (*probe)(const pairing *, const frame_layout *);
    fpass_status (*build)(storage *);
    /* Makes the back usable by work queued from now on, and hands it on after that work. */
    fpass_status (*take)(storage *, side, void *queue);
    fpass_status (*give)(storage *, side, void *queue);
    /* In place of a writer's `give`, if the frame is to be read. The rest may be NULL. */
    fpass_status (*publish)(storage *, void *queue);
    /* Like a mark of GL's, where the route has a better way to ask. */
    fpass_status (*poll_gl)(storage *);
    /* Frees the other side from its waits for one that has faulted or been lost. */
    void (*rescue)(storage *, side failed);
    /* Moves a finished frame that GL wrote out of GL's memory; FPASS_AGAIN if it cannot. */
    fpass_status (*evacuate)(storage *);
    /* Whether leave_gl would now return without waiting for a kernel. */
    bool (*may_leave_gl)(storage *);
    /* The route's own GL objects, before the planes go; and its others, after. */
    void (*leave_gl)(storage *, bool context_is_current);
    void (*destroy)(storage *);
} route;

typedef struct storage_side {
    fpass_endpoint *endpoint;
    memory front[FPASS_MAX_PLANES], back[FPASS_MAX_PLANES];
    mark mark; /* Behind the last use. */
} storage_side;

struct storage {
    const route *route;
    pairing pair;
    frame_layout layout;
    storage_side side[SIDES];
    uint32_t generation;
    uint32_t copies;
    uint64_t bytes_used;

    bool gpu_waits[SIDES]; /* `take` orders that side's GPU, so earlier work need not have ended. */
    bool
        one_lap_ahead; /* Even so, the compute side gets it only once its own last use has ended. */
    bool in_gl_memory; /* The side that is not GL touches memory that goes with GL's context. */
    bool entangled;    /* CUDA holds that memory too, and has to let go before GL does. */
    bool front_filled; /* The reader's front holds the frame. */
    bool untracked;    /* A failure has left work that no mark covers. */

    /* The janitor's. */
    atomic_uint users;
    bool has_gl_names[SIDES], has_other_parts, retired, freeing;
    bool watched; /* A hold may keep it beyond its channel, with work that can still fault. */
    storage *next;
};

fpass_status storage_create(const route *way, const pairing *pair, const frame_layout *layout,
                            storage **made);

/* What the side's loans point to. */
memory *storage_lent_planes(storage *store, side which);

/* With `copying`, the caller follows with storage_copy, and the front is left out. */
fpass_status storage_take(storage *store, side which, void *queue, bool copying);
fpass_status storage_give(storage *store, side which, void *queue);
/* In place of storage_give, for a writer's frame that is to be read. */
fpass_status storage_publish(storage *store, void *queue, bool copying);
/* Into the frame from the writer's memory, or out of it into the reader's. */
fpass_status storage_copy(storage *store, side which, void *queue, memory *planes);
/* In place of storage_give, when the loan's queue may be gone. */
fpass_status storage_abandon(storage *store, side which, void *queue);

/* Follows a step that may have failed, and so have left work that no mark covers.
 * Returns `status` with its message. */
fpass_status storage_recover(storage *store, side which, void *queue, fpass_status status);

/* FPASS_OK once all work on it has finished, else FPASS_AGAIN or a fault.
 * The second asks only about work outside GL, and never touches GL's memory. */
fpass_status storage_poll(storage *store);
fpass_status storage_poll_compute(storage *store);

/* For routes. */
fpass_status storage_allocate(storage *store, side which, memory_kind kind, memory *planes);
fpass_status storage_fill_front(storage *store, void *queue);
memory_kind storage_wanted_kind(const storage *store, side which);
/* What GL and compute can both see of this layout. */
memory_kind storage_crossing_kind(const storage *store);

/* For the janitor. Without the context, the names are only forgotten. */
void storage_leave_gl(storage *store, side which, bool context_is_current);
void storage_free_other_parts(storage *store);

#endif
