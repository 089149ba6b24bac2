/* The end of storage and of endpoints.
 *
 * Storage goes in two parts. A thread of the janitor's frees what is not GL's, once the
 * GPU is done with it, because such a free may wait for every kernel on the device. GL's
 * names go at a GL-side call. The thread runs only while there is something to free. */
#ifndef FRAMEPASS_ROUTE_JANITOR_H
#define FRAMEPASS_ROUTE_JANITOR_H

#include "route/storage.h"

/* Starts new storage with one user. */
void janitor_register(storage *store);
/* Each drops a user, and never blocks. The first is the channel's, and accepts NULL. */
void janitor_release(storage *store);
void janitor_release_hold(storage *store);
/* Frees storage that was never lent, at once. */
void janitor_discard(storage *store);

/* Calls `visit` under the janitor's lock, for all storage that is not being freed. */
void janitor_visit(void (*visit)(storage *, void *context), void *context);
/* Has the thread call `probe`, with is_probed set until then. False if it is set already, or there
 * is no thread. */
bool janitor_probe(fpass_endpoint *endpoint, void (*probe)(fpass_endpoint *));

/* GL-side: deletes the names of storage that has gone. */
void janitor_collect(fpass_endpoint *gl);
/* FPASS_AGAIN if by then the GPU still uses released storage in this context's memory. */
fpass_status janitor_wait_for_gl_memory(fpass_endpoint *gl, uint64_t deadline_ns);
/* Takes the names of all storage, live or not, out of the context. */
void janitor_clear_context(fpass_endpoint *gl, bool context_is_current);

/* The last user waits for the janitor, and closes the endpoint. */
void endpoint_drop_user(fpass_endpoint *endpoint);

#endif
