/* Seeded random numbers. */
#ifndef FRAMEPASS_TESTS_SUPPORT_RANDOM_H
#define FRAMEPASS_TESTS_SUPPORT_RANDOM_H

#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

/* The same for the same `name` and FRAMEPASS_TEST_SEED, which is 0 by default. */
rng rng_seeded(const char *name);
uint32_t rng_next(rng *random);
/* From `low` to `high`, both included. */
uint32_t rng_between(rng *random, uint32_t low, uint32_t high);

#endif
