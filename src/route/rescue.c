#include "route/rescue.h"

#include "endpoint/gl.h"
#include "route/janitor.h"

typedef struct casualty {
    const storage *store;
    side failed;
} casualty;

static void visit_all(void (*rescue_if_due)(storage *, const void *), const void *context) {
    failure last_error;
    failure_keep(&last_error, FPASS_ERROR_DEVICE);
    janitor_visit(rescue_if_due, context);
    failure_report(&last_error);
}

static void rescue_if_named(storage *store, const void *context) {
    const casualty *named = context;
    if (store == named->store && store->route->rescue) {
        store->route->rescue(store, named->failed);
    }
}

void rescue_storage(storage *store, side failed) {
    visit_all(rescue_if_named, &(casualty){store, failed});
}

static void rescue_if_faulted(storage *store, const void *context) {
    (void)context;
    for (side which = WRITER; which < SIDES && store->route->rescue; which++) {
        fpass_endpoint *endpoint = store->side[which].endpoint;
        if (which != pairing_gl_side(&store->pair) && endpoint->ops->has_faulted &&
            endpoint->ops->has_faulted(endpoint)) {
            store->route->rescue(store, which);
        }
    }
}

void rescue_from_faults(void) {
    visit_all(rescue_if_faulted, NULL);
}

static void rescue_if_lost(storage *store, const void *context) {
    (void)context;
    for (side which = WRITER; which < SIDES && store->route->rescue; which++) {
        if (store->has_gl_names[which] &&
            gl_check_current(store->side[which].endpoint) == FPASS_ERROR_DEVICE) {
            store->route->rescue(store, which);
        }
    }
}

void rescue_from_lost_gl(void) {
    visit_all(rescue_if_lost, NULL);
}
