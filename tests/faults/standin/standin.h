/* Controls the stand-ins for libcuda.so.1, libvulkan.so.1 and GL's external objects.
 *
 * They keep memory on the host and draw with llvmpipe, so they show nothing about a GPU. They do
 * hold callers to the drivers' documented rules, and abort with a message when one is broken.
 * Queued work runs as late as the rules allow: only once someone asks whether it has ended.
 * Frees, imports and registrations wait for all work of their context.
 *
 * With STANDIN_OLD_DRIVER set when CUDA is loaded, it is 12.4 and lacks cuCtxRecordEvent. */
#ifndef FRAMEPASS_TESTS_FAULTS_STANDIN_H
#define FRAMEPASS_TESTS_FAULTS_STANDIN_H

#include "driver/cuda.h"

#include <stdbool.h>

#define STANDIN_API __attribute__((visibility("default")))

enum { STANDIN_GPUS = 2, STANDIN_NO_GPU = -1 };

/* The ways on which pixels may be put out of order, with no error. */
enum {
    STANDIN_SHARED_TO_GL = 1,
    STANDIN_SHARED_FROM_GL = 2,
    STANDIN_MAPPED_TO_GL = 4,
    STANDIN_MAPPED_FROM_GL = 8
};

/* GPUs are numbered as Vulkan lists them. */
typedef struct standin_machine {
    int drawing_gpu;             /* Or STANDIN_NO_GPU, where GL is plain llvmpipe. */
    int cuda_devices;            /* With cuda_gpus, what CUDA_VISIBLE_DEVICES leaves. */
    int cuda_gpus[STANDIN_GPUS]; /* By CUDA ordinal. */
    cu_result init_result;       /* Of cuInit. */
    size_t memory_bytes;         /* For all devices and pinned memory together. */
    bool gl_cannot_import, gl_has_timelines;
    bool gl_is_hung; /* Its signals from now on never happen. */
    bool gl_is_lost; /* GL behaves as after a reset. */
    cu_result fault; /* What the kernel `stray` causes. */
    unsigned garbled_ways;
    bool imports_never_wait; /* Nor do registrations. */
    /* Each driver then has an exit handler from when it started. It aborts if another thread is
     * inside the driver for libframepass, and so does any such call afterwards. */
    bool shuts_down_at_exit;
} standin_machine;

/* At first, and after NULL is set, both GPUs are in order and the first one draws. */
STANDIN_API standin_machine standin_get_machine(void);
STANDIN_API void standin_set_machine(const standin_machine *changed);
STANDIN_API cu_uuid standin_uuid(int gpu);

/* Only calls that libframepass makes are counted or failed. A failing call does nothing,
 * except that one which frees something still frees it. */
typedef struct standin_failure {
    const char *function; /* NULL: any but a pop or a change of capture mode. */
    unsigned after;       /* So many calls succeed first. */
    cu_result result;     /* Vulkan and GL calls fail in their own ways. */
    bool lasting;         /* All later calls fail too. */
    bool prints;          /* The failing call and its callers. */
} standin_failure;

/* NULL ends the failures. Returns the first function that the previous plan failed, if any. */
STANDIN_API const char *standin_plan_failure(const standin_failure *plan);

/* Raises the signal on this thread, inside the driver call that follows `after` others. */
STANDIN_API void standin_plan_signal(int number, unsigned after);

typedef struct standin_tally {
    unsigned objects; /* Alive in any driver, and references to them. */
    size_t bytes;
    unsigned made;         /* Allocations, imports and registrations so far. */
    unsigned gl_waits;     /* Times that GL, or a thread with a GL context, waited for CUDA work. */
    unsigned gl_stalls;    /* Semaphores on which GL still waits for a faulted kernel. */
    unsigned device_waits; /* Calls with a GL context current that wait for every kernel. */
    unsigned unmaps;       /* Calls, each for any number of resources. */
} standin_tally;

STANDIN_API standin_tally standin_count(void);
/* The live objects by kind, for a message. Valid until the next call. */
STANDIN_API const char *standin_list_objects(void);

/* Memory that belongs to a device, and to no context. */
STANDIN_API cu_result cuMemAllocAsync(cu_pointer *pointer, size_t bytes, cu_stream stream);
STANDIN_API cu_result cuMemFreeAsync(cu_pointer pointer, cu_stream stream);

#endif
