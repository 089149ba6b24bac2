#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* No public struct is smaller or will grow larger; other sizes are uninitialised memory. */
enum { SMALLEST_STRUCT = 24, LARGEST_STRUCT = 4096 };

static _Thread_local char last_error[MESSAGE_SIZE];

void set_last_error(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *fpass_last_error(void) {
    return last_error;
}

void failure_keep(failure *kept, fpass_status status) {
    kept->status = status;
    memcpy(kept->message, last_error, strlen(last_error) + 1);
}

fpass_status failure_report(const failure *kept) {
    return FAIL(kept->status, "%s", kept->message);
}

const char *fpass_status_name(fpass_status status) {
#define NAME(constant)                                                                             \
    case constant:                                                                                 \
        return #constant
    switch (status) {
        NAME(FPASS_OK);
        NAME(FPASS_AGAIN);
        NAME(FPASS_CLOSED);
        NAME(FPASS_ERROR_INVALID);
        NAME(FPASS_ERROR_UNAVAILABLE);
        NAME(FPASS_ERROR_LIMIT);
        NAME(FPASS_ERROR_MEMORY);
        NAME(FPASS_ERROR_CONTEXT);
        NAME(FPASS_ERROR_STALE);
        NAME(FPASS_ERROR_DEVICE);
        NAME(FPASS_ERROR_FORKED);
    default:
        return "an unknown status";
    }
#undef NAME
}

#define QUOTE(text) #text
#define VERSION(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *fpass_version(void) {
    return VERSION(FPASS_VERSION_MAJOR, FPASS_VERSION_MINOR, FPASS_VERSION_PATCH);
}

void log_write(const fpass_log *log, fpass_log_level level, const char *format, ...) {
    if (!log->write) {
        return;
    }
    char message[2 * MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log->write(log->user, level, message);
}

static size_t size_of(const void *sized) {
    return *(const uint32_t *)sized;
}

fpass_status sized_check(const void *theirs, const char *type) {
    if (!theirs) {
        return FAIL(FPASS_ERROR_INVALID, "the %s is NULL", type);
    }
    if (size_of(theirs) < SMALLEST_STRUCT || size_of(theirs) > LARGEST_STRUCT) {
        return FAIL(FPASS_ERROR_INVALID,
                    "the %s has no valid struct_size; make it with FPASS_INIT(%s)", type, type);
    }
    return FPASS_OK;
}

fpass_status unknown_members_check(const void *members, size_t size, const char *type) {
    for (size_t at = 0; at < size; at++) {
        if (((const char *)members)[at] != 0) {
            return FAIL(FPASS_ERROR_INVALID,
                        "the %s sets a member that framepass %s does not know; start it from "
                        "zeros, or update the library",
                        type, fpass_version());
        }
    }
    return FPASS_OK;
}

fpass_status sized_read(void *ours, size_t our_size, const void *theirs, const char *type) {
    TRY(sized_check(theirs, type));
    size_t their_size = size_of(theirs);
    if (their_size > our_size) {
        TRY(unknown_members_check((const char *)theirs + our_size, their_size - our_size, type));
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return FPASS_OK;
}

void sized_write(void *theirs, const void *ours, size_t our_size) {
    size_t their_size = size_of(theirs);
    size_t common = their_size < our_size ? their_size : our_size;
    size_t header = sizeof(uint32_t);
    memcpy((char *)theirs + header, (const char *)ours + header, common - header);
    memset((char *)theirs + common, 0, their_size - common);
}
