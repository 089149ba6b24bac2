/* The benchmark, as `framepass bench` uses it. */
#ifndef FRAMEPASS_BENCH_BENCH_H
#define FRAMEPASS_BENCH_BENCH_H

#include "bench/trial.h"

#include <stdio.h>

typedef struct bench_options {
    const char *methods;    /* Names between commas; NULL is all. */
    uint32_t width, height; /* In place of each suite's sizes, if set. */
    uint32_t slots;         /* Likewise. */
    uint32_t repeats;
    double repeat_ms; /* About how long each repeat lasts. */
    double kernel_ms; /* The long kernel of `stall`. */
    bool progress;    /* Name the running trial on stderr. */
    bool (*interrupted)(void);
} bench_options;

typedef struct suite suite;

typedef struct bench {
    bench_options options;
    rig *rig;
    const suite *suite; /* The one that is running. */
    json_t *rows, *targets;
} bench;

/* A figure in each of a suite's rows, and its column in the table. */
typedef struct column {
    const char *key, *heading;
    int decimals;
    double scale; /* For the table; zero is one. */
} column;

struct suite {
    const char *name, *summary;
    const method *methods; /* Ends with a NULL name. */
    const column *columns; /* Ends with a NULL key. */
    void (*run)(bench *b);
};

/* In the order of a full run; ends with NULL. */
extern const suite *const bench_suites[];

/* Whether `name` is one of those between the commas of `list`. */
bool list_has(const char *list, const char *name);

/* Print the hardware of rig_describe; and a suite's rows and targets. */
void print_hardware(FILE *out, json_t *hardware);
void print_suite(FILE *out, const bench *b, const suite *s);

#endif
