/* The CUDA endpoint, for its own files and for the `mapped` route. */
#ifndef FRAMEPASS_ENDPOINT_CUDA_H
#define FRAMEPASS_ENDPOINT_CUDA_H

#include "driver/cuda.h"
#include "endpoint/endpoint.h"

typedef struct cuda_endpoint {
    fpass_endpoint base;
    const cuda_driver *cu;
    cu_context context;
    cu_device device;
    bool retains_primary;
} cuda_endpoint;

static inline bool cuda_is_fault(cu_result result) {
    return result >= CU_ERROR_ILLEGAL_ADDRESS && result <= CU_ERROR_LAUNCH_FAILED;
}

static inline const cuda_driver *cuda_of(const fpass_endpoint *endpoint) {
    return ((const cuda_endpoint *)endpoint)->cu;
}

fpass_status cuda_status(const cuda_driver *cu, cu_result result, const char *function);

/* Both need a `cu` in scope. */
#define CUDA_CALL(function, ...) cuda_status(cu, cu->function(__VA_ARGS__), #function)
#define CUDA_TRY(function, ...) TRY(CUDA_CALL(function, __VA_ARGS__))

/* cuda_device.c */
fpass_status cuda_load(const cuda_driver **cu);
fpass_status cuda_device_count(uint32_t *count);
fpass_status cuda_device_describe(uint32_t ordinal, fpass_endpoint *gl, fpass_device_info *info);
/* Whether CUDA says that this device draws the current GL context. */
fpass_status cuda_draws_current_gl(const cuda_driver *cu, cu_device device);

/* cuda_memory.c */
cu_array_desc cuda_array_desc(const plane_layout *plane, unsigned flags);
fpass_status cuda_make_surface(const cuda_driver *cu, memory *image);
fpass_status cuda_allocate(fpass_endpoint *, memory_kind, const plane_layout *, memory *);
fpass_status cuda_import_memory(fpass_endpoint *, export_handle *, memory_kind,
                                const plane_layout *, memory *);
fpass_status cuda_pin(fpass_endpoint *, memory *host);
void cuda_free(fpass_endpoint *, memory *);
fpass_status cuda_inspect(fpass_endpoint *, const fpass_plane *, memory *);
fpass_status cuda_copy(fpass_endpoint *, void *stream, memory *target, memory *source,
                       const plane_layout *);

/* cuda_order.c */
fpass_status cuda_find_lane(fpass_endpoint *, void *stream, const memory *copied, lane *);
fpass_status cuda_join_lane(fpass_endpoint *, const lane *, bool foreign_first);
void *cuda_stream_elsewhere(void *stream);
fpass_status cuda_finish(fpass_endpoint *, void *stream);
fpass_status cuda_mark_create(fpass_endpoint *, mark *);
void cuda_mark_destroy(fpass_endpoint *, mark *);
fpass_status cuda_mark_set(fpass_endpoint *, void *stream, mark *);
fpass_status cuda_mark_everything(fpass_endpoint *, mark *);
fpass_status cuda_mark_wait(fpass_endpoint *, void *stream, const mark *);
fpass_status cuda_mark_poll(fpass_endpoint *, const mark *);
fpass_status cuda_import_semaphore(fpass_endpoint *, export_handle *, semaphore *);
void cuda_semaphore_destroy(fpass_endpoint *, semaphore *);
fpass_status cuda_wait(fpass_endpoint *, void *stream, const handover *);
fpass_status cuda_signal(fpass_endpoint *, void *stream, const handover *);

#endif
