#include "bench/trouble.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 3, 0))) static void record(trouble *t, int kind, const char *format,
                                                         va_list arguments) {
    int none = TROUBLE_NONE;
    if (atomic_compare_exchange_strong(&t->kind, &none, kind)) {
        (void)vsnprintf(t->why, sizeof t->why, format, arguments);
    }
}

bool trouble_skip(trouble *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(t, TROUBLE_SKIPPED, format, arguments);
    va_end(arguments);
    return false;
}

bool trouble_fail(trouble *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(t, TROUBLE_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

bool trouble_check(trouble *t, fpass_status status) {
    switch (status) {
    case FPASS_OK:
        return true;
    case FPASS_AGAIN:
        return trouble_fail(t, "a wait for the other side of the channel timed out");
    case FPASS_CLOSED:
        return trouble_fail(t, "the channel closed early");
    case FPASS_ERROR_UNAVAILABLE:
    case FPASS_ERROR_LIMIT:
    case FPASS_ERROR_MEMORY:
        return trouble_skip(t, "%s", fpass_last_error());
    default:
        return trouble_fail(t, "%s", fpass_last_error());
    }
}
