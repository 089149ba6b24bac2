/* Failures, their sentences, and the growth rule of public structs. */
#ifndef FRAMEPASS_CORE_STATUS_H
#define FRAMEPASS_CORE_STATUS_H

#include <framepass/base.h>

#include <stdbool.h>

enum { MESSAGE_SIZE = 512 };

/* Returns from the caller unless the status is FPASS_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        fpass_status tried = (call);                                                               \
        if (tried != FPASS_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Sets this thread's last error, which the arguments may quote. */
__attribute__((format(printf, 1, 2))) void set_last_error(const char *format, ...);

#define FAIL(status, ...) (set_last_error(__VA_ARGS__), (fpass_status)(status))
#define FAIL_NO_MEMORY() FAIL(FPASS_ERROR_MEMORY, "the host is out of memory; free some")

/* A failure, kept while a clean-up makes more calls or for another thread to report. */
typedef struct failure {
    fpass_status status;
    char message[MESSAGE_SIZE];
} failure;

void failure_keep(failure *kept, fpass_status status);
fpass_status failure_report(const failure *kept);

__attribute__((format(printf, 3, 4))) void log_write(const fpass_log *log, fpass_log_level level,
                                                     const char *format, ...);

/* The caller's struct may be older (shorter) or newer (longer) than the library's. */
fpass_status sized_check(const void *theirs, const char *type);
fpass_status sized_read(void *ours, size_t our_size, const void *theirs, const char *type);
void sized_write(void *theirs, const void *ours, size_t our_size);

/* A later release can give a `reserved` member a meaning only if every program leaves it zero. */
fpass_status unknown_members_check(const void *members, size_t size, const char *type);
#define RESERVED_CHECK(value, type)                                                                \
    unknown_members_check(&(value).reserved, sizeof((value).reserved), type)

#endif
