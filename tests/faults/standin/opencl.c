/* libOpenCL.so.1, in front of the real one. It fails calls by plan, and counts references. */
#include "faults/standin/core.h"

#include "driver/opencl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Every parameter and result is an integer or a pointer, so one prototype can pass on all. */
typedef intptr_t word;
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
        word l, word m, word n
typedef word any_function(PARAMETERS);

/* Where a function that returns an object or a pointer puts its status, or 0. */
static int place_of_status(const char *function) {
    static const struct {
        const char *function;
        int place;
    } places[] = {{"clCreateContext", 5},
                  {"clCreateCommandQueue", 3},
                  {"clCreateBuffer", 4},
                  {"clCreateImage", 5},
                  {"clEnqueueMapBuffer", 9}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (strcmp(function, places[i].function) == 0) {
            return places[i].place;
        }
    }
    return 0;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static int references_gained(const char *function, word result) {
    if (starts_with(function, "clCreate")) {
        return result != 0;
    }
    if (starts_with(function, "clRetain") || starts_with(function, "clEnqueueMarker")) {
        return (cl_int)result == CL_SUCCESS;
    }
    return -starts_with(function, "clRelease");
}

static void *library;

static void load_library(void) {
    library = dlopen(REAL_OPENCL, RTLD_NOW | RTLD_LOCAL);
}

static word forward(const char *function, const void *caller, const word *p) {
    /* Counting references cannot fail on a live object, and a search has no way to. */
    bool may_fail = !starts_with(function, "clRetain") && !starts_with(function, "clRelease") &&
                    !starts_with(function, "clGetExtension");
    bool fails = may_fail && standin_call_fails(function, caller);
    if (fails && !starts_with(function, "clEnqueueUnmap")) { /* What frees still frees. */
        int place = place_of_status(function);
        if (place && p[place]) {
            *(cl_int *)p[place] = CL_INVALID_OPERATION;
        }
        return place ? 0 : CL_INVALID_OPERATION;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    any_function *real = dlsym(library, function);
    word result = real(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11],
                       p[12], p[13]);
    standin_count_references(caller, references_gained(function, result));
    return fails ? CL_INVALID_OPERATION : result;
}

#define EXPORT(name)                                                                               \
    STANDIN_API any_function forward_##name __asm__(#name);                                        \
    word forward_##name(PARAMETERS) {                                                              \
        return forward(#name, __builtin_return_address(0),                                         \
                       (word[]){a, b, c, d, e, f, g, h, i, j, k, l, m, n});                        \
    }
OPENCL_FUNCTIONS(EXPORT)
EXPORT(clCreateCommandQueue)
