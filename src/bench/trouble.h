/* The first reason why a measurement could not go on. */
#ifndef FRAMEPASS_BENCH_TROUBLE_H
#define FRAMEPASS_BENCH_TROUBLE_H

#include <framepass/base.h>

#include <stdatomic.h>
#include <stdbool.h>

enum { TROUBLE_NONE, TROUBLE_SKIPPED, TROUBLE_FAILED };
enum { REASON_SIZE = 768 };

/* Any thread may report; read `why` only once the others have been joined. */
typedef struct trouble {
    atomic_int kind;
    char why[REASON_SIZE];
} trouble;

/* The machine lacks something, or something went wrong. Both give false. */
__attribute__((format(printf, 2, 3))) bool trouble_skip(trouble *t, const char *format, ...);
__attribute__((format(printf, 2, 3))) bool trouble_fail(trouble *t, const char *format, ...);

/* Whether a framepass call gave FPASS_OK. What the machine cannot do counts as a skip. */
bool trouble_check(trouble *t, fpass_status status);

#endif
