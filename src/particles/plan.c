#include "particles/plan.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>

/* Simulated time keeps pace with the clock, until steps would be too coarse for the orbits. */
#define TIME_PER_MS 0.0005
#define LONGEST_DURATION 0.03
#define FRAME_MS (1000.0 / 60)

/* Unless a longer one was asked for, so that the program stops in good order. */
#define LONGEST_LAUNCH_MS 100.0

step_plan plan_step(step_timing wanted, int units_in_substep, double unit_ms) {
    double substep_ms = units_in_substep * unit_ms;
    int most_substeps = INT_MAX / units_in_substep;
    step_plan plan = {.substeps =
                          (int)fmin(fmax(round(wanted.step_ms / substep_ms), 1), most_substeps)};
    plan.units = plan.substeps * units_in_substep;

    double step_ms = plan.substeps * substep_ms;
    double slice_ms =
        wanted.slice_ms > 0 ? wanted.slice_ms : fmax(2 * wanted.step_ms, LONGEST_LAUNCH_MS);
    plan.launches = (int)fmin(fmax(round(step_ms / slice_ms), 1), plan.units);

    double period_ms = wanted.step_ms > 0 ? step_ms : fmax(step_ms, FRAME_MS);
    plan.duration = fmin(period_ms * TIME_PER_MS, LONGEST_DURATION);
    return plan;
}

int plan_boundary(const step_plan *plan, int launch) {
    return (int)((int64_t)plan->units * launch / plan->launches);
}
