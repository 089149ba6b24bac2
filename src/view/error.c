#include "view/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct sentence {
    char text[768];
} sentence;

static _Thread_local sentence latest;

void view_explain(const char *format, ...) {
    sentence next;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(next.text, sizeof next.text, format, values);
    va_end(values);
    latest = next;
}

const char *fpass_view_last_error(void) {
    return latest.text;
}

fpass_status from_core(fpass_status status) {
    return status < 0 ? VIEW_FAIL(status, "%s", fpass_last_error()) : status;
}

static fpass_status given_size(const void *given, const char *type, size_t *size) {
    *size = given ? *(const uint32_t *)given : 0;
    if (*size < 24 || *size > 4096) {
        return VIEW_FAIL(FPASS_ERROR_INVALID, "the %s is NULL, or was not made with FPASS_INIT",
                         type);
    }
    return FPASS_OK;
}

fpass_status struct_take(void *own, size_t size, const void *given, const char *type) {
    size_t count;
    CHECK(given_size(given, type, &count));
    memset(own, 0, size);
    for (; count > size; count--) {
        if (((const char *)given)[count - 1]) {
            return VIEW_FAIL(FPASS_ERROR_INVALID,
                             "the %s is from a newer release; update libframepass-view", type);
        }
    }
    memcpy(own, given, count);
    return FPASS_OK;
}

fpass_status struct_give(void *given, const void *own, size_t size, const char *type) {
    size_t count;
    CHECK(given_size(given, type, &count));
    memset(given, 0, count);
    memcpy(given, own, count < size ? count : size);
    *(uint32_t *)given = (uint32_t)count;
    return FPASS_OK;
}
