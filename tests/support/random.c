#include "support/random.h"

#include <stdlib.h>

rng rng_seeded(const char *name) {
    const char *seed = getenv("FRAMEPASS_TEST_SEED");
    rng random = {seed ? strtoull(seed, NULL, 10) : 0};
    for (; *name; name++) {
        random.state += (unsigned char)*name;
        rng_next(&random);
    }
    return random;
}

/* The high half of a 64-bit linear congruential generator. */
uint32_t rng_next(rng *random) {
    random->state = random->state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(random->state >> 32);
}

uint32_t rng_between(rng *random, uint32_t low, uint32_t high) {
    return low + (uint32_t)((rng_next(random) * ((uint64_t)high - low + 1)) >> 32);
}
