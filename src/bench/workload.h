/* A compute device's share of the work. Every method runs these same kernels. */
#ifndef FRAMEPASS_BENCH_WORKLOAD_H
#define FRAMEPASS_BENCH_WORKLOAD_H

#include "bench/tally.h"
#include "bench/trouble.h"
#include "driver/cuda.h"

#include <framepass/framepass.h>

typedef struct workload workload;

/* Loads the kernels for a CPU, CUDA or OpenCL endpoint, which must outlive the workload.
 * Work goes to the endpoint's own queue, and failures to `t`. One thread at a time may
 * call, with a CUDA endpoint's context current. */
workload *workload_create(fpass_endpoint *endpoint, trouble *t);
void workload_destroy(workload *w);

/* Fills an RGBA8 plane, linear or a surface. */
bool workload_fill(workload *w, const fpass_plane *plane, uint32_t stamp);
/* Reads the two corners of a linear plane or a CUDA surface, to be settled later. */
bool workload_check(workload *w, const fpass_plane *plane, uint32_t stamp);

/* Sets a buffer's first and last word. */
bool workload_stamp_ends(workload *w, void *buffer, size_t bytes, uint32_t stamp);
/* Makes a whole 8-bit plane, linear or a CUDA surface, from one field of a linear one. */
bool workload_bob(workload *w, const fpass_plane *source, const fpass_plane *target,
                  uint32_t parity);

/* Queues one kernel that fills the device for about that long. The
 * first call blocks while it finds the device's speed; zero milliseconds does only that. */
bool workload_spin(workload *w, double milliseconds);

/* Marks the work queued so far; and waits for the mark, on CUDA without sleeping. */
bool workload_mark(workload *w);
bool workload_await_mark(workload *w);

bool workload_finish(workload *w);
/* Waits for the checks so far, and adds what they saw to `total`. */
bool workload_settle(workload *w, verdict *total);

/* Whether a CUDA call succeeded. Running out of memory is a skip. */
bool cuda_check(trouble *t, const cuda_driver *cu, cu_result result, const char *call);

#endif
