/* cmocka, and assertions that say what the library said. */
#ifndef FRAMEPASS_TESTS_SUPPORT_CHECK_H
#define FRAMEPASS_TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <framepass/framepass.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Long enough for any wait that should end, on a loaded machine. */
#define PATIENCE FPASS_MS(10000)

/* These fail the running test or, on any thread but the main one, abort the process. */
#define FAIL(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_STATUS(call, expected) check_status((call), (expected), #call, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK_STATUS(call, FPASS_OK)
/* For CUDA and OpenCL calls, which give zero on success. */
#define CHECK_DRIVER(call) check_driver((call), #call, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) check_contains((text), (part), __FILE__, __LINE__)

_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_status(fpass_status status, fpass_status expected, const char *call, const char *file,
                  int line);
void check_driver(int result, const char *call, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* Zeroed memory, to be freed. Never NULL. */
void *check_allocate(size_t bytes);

/* FRAMEPASS_REQUIRE_GPU=1: a skip for lack of a GPU is a failure. */
bool gpu_required(void);
/* Skips the running test and says why, or fails it if a GPU is required. */
void skip_for_lack_of_gpu(const char *why);

#endif
