/* The view's failures, and its checks of callers' structs. */
#ifndef FRAMEPASS_VIEW_ERROR_H
#define FRAMEPASS_VIEW_ERROR_H

#include <framepass/view.h>

#include <stdbool.h>

/* Returns from the caller unless the status is FPASS_OK. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        fpass_status checked = (call);                                                             \
        if (checked != FPASS_OK) {                                                                 \
            return checked;                                                                        \
        }                                                                                          \
    } while (0)

/* Sets this thread's sentence, which the arguments may quote. */
__attribute__((format(printf, 1, 2))) void view_explain(const char *format, ...);

#define VIEW_FAIL(status, ...) (view_explain(__VA_ARGS__), (fpass_status)(status))
#define NOT_NULL(pointer)                                                                          \
    ((pointer) ? FPASS_OK : VIEW_FAIL(FPASS_ERROR_INVALID, "`%s` is NULL", #pointer))

/* Passes on a status of libframepass, with its sentence. */
fpass_status from_core(fpass_status status);

/* Copy from and to a caller's struct, which may be of an older or a newer release. */
fpass_status struct_take(void *own, size_t size, const void *given, const char *type);
fpass_status struct_give(void *given, const void *own, size_t size, const char *type);
#define TAKE(type, own, given) struct_take(own, sizeof(type), given, #type)
#define GIVE(type, given, own) struct_give(given, own, sizeof(type), #type)

#endif
