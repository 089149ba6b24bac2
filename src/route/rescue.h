/* Giving the signals that a failed side never will, so that the other side's queue goes on.
 * These keep this thread's last error, and must not be called under the janitor's lock. */
#ifndef FRAMEPASS_ROUTE_RESCUE_H
#define FRAMEPASS_ROUTE_RESCUE_H

#include "route/storage.h"

/* For storage whose own mark has failed. */
void rescue_storage(storage *store, side failed);
/* For all storage, live or released, beside a device on which a kernel has faulted. */
void rescue_from_faults(void);
/* For all storage in this thread's GL context, if that is lost. */
void rescue_from_lost_gl(void);

#endif
