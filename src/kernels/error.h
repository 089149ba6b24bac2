/* How the functions of src/kernels fail. */
#ifndef FRAMEPASS_KERNELS_ERROR_H
#define FRAMEPASS_KERNELS_ERROR_H

#include <framepass/base.h>

/* Sets what compute_error returns. */
__attribute__((format(printf, 1, 2))) void compute_set_error(const char *format, ...);

#define COMPUTE_FAIL(status, ...) (compute_set_error(__VA_ARGS__), (fpass_status)(status))
#define COMPUTE_NO_MEMORY() COMPUTE_FAIL(FPASS_ERROR_MEMORY, "the host is out of memory")

/* Returns from the caller unless the status is FPASS_OK. */
#define COMPUTE_TRY(call)                                                                          \
    do {                                                                                           \
        fpass_status tried = (call);                                                               \
        if (tried != FPASS_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Passes on the status of a call to libframepass, with its message. */
static inline fpass_status compute_relay(fpass_status status) {
    return status < 0 ? COMPUTE_FAIL(status, "%s", fpass_last_error()) : status;
}

#endif
