#include "route/routes.h"

#include "route/janitor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const route *const routes[ROUTE_COUNT] = {&shared_route, &mapped_route, &staged_route};

const char *fpass_route_name(uint32_t index) {
    return index < ROUTE_COUNT ? routes[index]->name : NULL;
}

uint32_t route_index(const char *name) {
    uint32_t index = 0;
    while (index < ROUTE_COUNT && strcmp(routes[index]->name, name) != 0) {
        index++;
    }
    return index;
}

static bool names_no_route(const char *name) {
    return !name || !*name || strcmp(name, "auto") == 0;
}

fpass_status route_choice_init(route_choice *choice, const pairing *pair, const char *name) {
    const char *source = "the route";
    if (names_no_route(name) && pairing_gl_side(pair) != SIDES) {
        name = getenv("FRAMEPASS_ROUTE");
        source = "FRAMEPASS_ROUTE";
    }
    if (names_no_route(name)) {
        return FPASS_OK;
    }
    uint32_t index = route_index(name);
    if (index == ROUTE_COUNT) {
        return FAIL(FPASS_ERROR_INVALID, "%s is \"%s\"; use shared, mapped, staged or auto", source,
                    name);
    }
    choice->forced = routes[index];
    return FPASS_OK;
}

fpass_status route_build(const route *way, const pairing *pair, const frame_layout *layout,
                         storage **made) {
    TRY(way->probe(pair, layout));
    for (uint32_t slot = 0; slot < pair->slots; slot++) {
        fpass_status status = storage_create(way, pair, layout, &made[slot]);
        if (status != FPASS_OK) {
            failure cause;
            failure_keep(&cause, status);
            while (slot > 0) {
                janitor_discard(made[--slot]);
            }
            return failure_report(&cause);
        }
    }
    return FPASS_OK;
}

static void log_choice(const pairing *pair, const char *name, const char *outcome) {
    const fpass_log *writer = &pair->endpoint[WRITER]->log;
    const fpass_log *reader = &pair->endpoint[READER]->log;
    log_write(writer->write ? writer : reader, FPASS_LOG_INFO, "route %s from %s to %s: %s", name,
              pair->endpoint[WRITER]->ops->name, pair->endpoint[READER]->ops->name, outcome);
}

static fpass_status explain_failure(const route *way, const pairing *pair, fpass_status status) {
    fpass_endpoint_info writer = endpoint_info(pair->endpoint[WRITER]);
    fpass_endpoint_info reader = endpoint_info(pair->endpoint[READER]);
    return FAIL(status, "route %s cannot join %s on %s to %s on %s: %s", way->name,
                pair->endpoint[WRITER]->ops->name, writer.name, pair->endpoint[READER]->ops->name,
                reader.name, fpass_last_error());
}

fpass_status route_choose(route_choice *choice, const pairing *pair, const frame_layout *layout,
                          storage **made) {
    memset(choice->why_not, 0, sizeof choice->why_not);
    const route *way = NULL;
    fpass_status status = FPASS_ERROR_UNAVAILABLE;
    for (uint32_t index = 0; index < ROUTE_COUNT; index++) {
        if (choice->forced && routes[index] != choice->forced) {
            continue;
        }
        way = routes[index];
        status = route_build(way, pair, layout, made);
        if (status == FPASS_OK) {
            log_choice(pair, way->name, "taken");
            choice->taken = way;
            return FPASS_OK;
        }
        (void)snprintf(choice->why_not[index], MESSAGE_SIZE, "%s", fpass_last_error());
        log_choice(pair, way->name, choice->why_not[index]);
    }
    return explain_failure(way ? way : &staged_route, pair, status);
}
