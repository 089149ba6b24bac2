/* Two spiral galaxies on their way to collide. */
#ifndef FRAMEPASS_PARTICLES_GALAXIES_H
#define FRAMEPASS_PARTICLES_GALAXIES_H

#include "particles/body.h"

#include <stdint.h>

/* By this simulated time they have torn each other apart. */
#define GALAXIES_LIFETIME 26.0

/* From the centre of mass, which is at the origin, to the farthest that they start. */
#define GALAXIES_RADIUS 3.0F

typedef struct star_colour {
    uint8_t r, g, b, a;
} star_colour;

/* The same count and seed give the same bodies. */
void galaxies_create(uint32_t count, uint16_t seed, body *bodies, star_colour *colours);

#endif
