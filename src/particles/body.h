/* What the N-body kernels and the host share. Units are such that G is 1. */
#ifndef FRAMEPASS_PARTICLES_BODY_H
#define FRAMEPASS_PARTICLES_BODY_H

/* Bodies pull in tiles of this many. A unit of work is one tile's pull on all bodies. */
#define BODY_TILE 128

typedef struct vector {
    float x, y, z;
} vector;

typedef struct body {
    vector position;
    float mass;
    vector velocity;
    float softness; /* The square of its radius, within which its pull fades. */
} body;

/* How gravity has bent a body's straight path so far in this step. */
typedef struct detour {
    vector offset, kick;
    vector pull; /* Of this substep's tiles so far. */
} detour;

typedef struct attract_args {
    int first, end; /* Units of work, counted from the start of the step. */
    float substep;  /* In simulated time. */
} attract_args;

typedef struct advance_args {
    float duration;
} advance_args;

typedef struct plot_args {
    float scale;
} plot_args;

#endif
