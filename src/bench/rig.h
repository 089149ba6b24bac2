/* The machine under test: a GL context, the compute devices beside it, and their kernels. */
#ifndef FRAMEPASS_BENCH_RIG_H
#define FRAMEPASS_BENCH_RIG_H

#include "bench/probe.h"
#include "bench/workload.h"

#include <jansson.h>

/* Long enough for any machine, and short enough that a hang becomes a message. */
#define PATIENCE FPASS_MS(30000)

/* CUDA where there is one, else the CPU. */
enum { ANY_COMPUTE = -1 };

typedef struct device {
    fpass_endpoint *endpoint; /* NULL if it is missing. */
    fpass_endpoint_info info;
    workload *work;
    trouble missing;
} device;

typedef struct rig {
    fpass_endpoint *gl;
    probe *probe;
    device devices[FPASS_API_GL]; /* By API. */
    const cuda_driver *cu;        /* NULL without a CUDA device. */
    trouble trouble;
    uint32_t frames_numbered; /* Numbers only rise, so that old contents never pass a check. */
} rig;

/* Opens what the machine has beside `gl`, whose context is current. The CUDA context becomes
 * current too. On failure rig->trouble says why; close the rig either way. */
bool rig_open(rig *r, fpass_endpoint *gl);
void rig_close(rig *r);

/* Resolves ANY_COMPUTE. */
fpass_api rig_api(const rig *r, fpass_api api);

/* Loads the device's kernels at first use. NULL, and a skip, if it is missing. */
device *rig_device(rig *r, fpass_api api);

/* Reserves `count` frame numbers, and gives the first. */
uint32_t rig_number(rig *r, uint32_t count);

/* Waits for every side, and adds the checks made so far to `total`. */
bool rig_settle(rig *r, verdict *total);

/* The names of the renderer, the devices, their drivers and the processor. */
json_t *rig_describe(const rig *r);

/* "cpu", "cuda", "opencl" or "gl". */
const char *api_name(fpass_api api);

#endif
