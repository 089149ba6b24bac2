/* How long GL's frames take beside a kernel that fills the GPU. */
#ifndef FRAMEPASS_BENCH_STALL_H
#define FRAMEPASS_BENCH_STALL_H

#include "bench/trial.h"

/* One FPASS_LATEST channel, in the job's direction; or none, for the driver's own figure. */
extern const mechanism stall_on_channel, stall_on_nothing;

typedef struct stall_figures {
    double longest_ms, median_ms;
    double kernel_ms; /* What the long kernel really took. */
} stall_figures;

/* A worker thread runs a kernel of a twentieth of `kernel_ms` on one frame, and one of all of it on
 * the next. Meanwhile this thread draws a pixel every few milliseconds, on a frame if it can have
 * one, and waits until that is drawn. */
bool stall_measure(trial *t, double kernel_ms, stall_figures *figures);

#endif
