/* How much work a step gets, and how it is cut into launches. */
#ifndef FRAMEPASS_PARTICLES_PLAN_H
#define FRAMEPASS_PARTICLES_PLAN_H

/* Zero leaves a time to the program. */
typedef struct step_timing {
    double step_ms, slice_ms;
} step_timing;

typedef struct step_plan {
    int substeps, units, launches;
    double duration; /* In simulated time. */
} step_plan;

/* For a device on which one unit of work takes `unit_ms`. */
step_plan plan_step(step_timing wanted, int units_in_substep, double unit_ms);

/* The first unit of a launch, which is also the end of the one before. */
int plan_boundary(const step_plan *plan, int launch);

#endif
