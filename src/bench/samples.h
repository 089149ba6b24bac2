/* Order statistics of a few timings. */
#ifndef FRAMEPASS_BENCH_SAMPLES_H
#define FRAMEPASS_BENCH_SAMPLES_H

#include <stddef.h>

enum { MOST_SAMPLES = 4096 };

typedef struct samples {
    size_t count;
    double values[MOST_SAMPLES];
} samples;

/* Those past MOST_SAMPLES are left out. */
void samples_add(samples *s, double value);

/* These sort the samples, and give NaN if there are none. */
double samples_quantile(samples *s, double fraction);
double samples_median(samples *s);
/* The range between two quantiles, as a fraction of the median. */
double samples_spread(samples *s, double low, double high);

#endif
