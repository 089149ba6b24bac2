/* Whether a device has a kernel running. CUDA waits for those when it imports, registers or frees
 * memory, which a GL thread must be spared. */
#ifndef FRAMEPASS_ROUTE_LULL_H
#define FRAMEPASS_ROUTE_LULL_H

#include "endpoint/endpoint.h"

/* Takes 2 ms at most. After a no, the question stays open until that work has ended. */
bool lull_is_now(fpass_endpoint *compute);

static inline bool lull_is_awaited(const fpass_endpoint *compute) {
    return compute->is_probed;
}

#endif
