#include "doctor/doctor.h"

#include "bench/tally.h"

#include <stdlib.h>
#include <string.h>

/* Odd, so that a wrong pitch shows. */
enum { WIDTH = 333, HEIGHT = 201, PIXELS = WIDTH * HEIGHT, SLOTS = 3, FRAMES = 2 * SLOTS };

typedef struct pictures {
    uint32_t sent[PIXELS], received[PIXELS];
} pictures;

static bool pass_frame(fpass_channel *channel, pictures *p, uint32_t number, trouble *t) {
    for (uint32_t i = 0; i < PIXELS; i++) {
        p->sent[i] = stamp_of(number * PIXELS + i);
    }
    fpass_memory source = FPASS_INIT(fpass_memory, .api = FPASS_API_CPU, .plane[0].data = p->sent);
    fpass_memory target = source;
    target.plane[0].data = p->received;
    const uint64_t patience = FPASS_MS(10000);
    if (!trouble_check(t, fpass_send(channel, FPASS_NO_QUEUE, patience, &source, NULL)) ||
        !trouble_check(t, fpass_receive(channel, FPASS_NO_QUEUE, patience, &target, NULL))) {
        return false;
    }
    return memcmp(p->sent, p->received, sizeof p->sent) == 0 ||
           trouble_fail(t,
                        "frame %u arrived with wrong pixels; update the GPU's driver, and until "
                        "then set FRAMEPASS_ROUTE to a route that works",
                        number);
}

bool try_route(fpass_endpoint *writer, fpass_endpoint *reader, const char *route, trouble *t) {
    pictures *p = calloc(1, sizeof *p);
    if (!p) {
        return trouble_fail(t, "out of memory");
    }
    fpass_channel_desc desc =
        FPASS_INIT(fpass_channel_desc, .writer = writer, .reader = reader, .format = FPASS_RGBA8,
                   .width = WIDTH, .height = HEIGHT, .slots = SLOTS, .route = route);
    fpass_channel *channel = NULL;
    bool ok = trouble_check(t, fpass_channel_create(&desc, &channel));
    for (uint32_t number = 1; ok && number <= FRAMES; number++) {
        ok = pass_frame(channel, p, number, t);
    }
    fpass_channel_destroy(&channel);
    free(p);
    return ok;
}
