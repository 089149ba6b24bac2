#include "bench/samples.h"

#include <math.h>
#include <stdlib.h>

void samples_add(samples *s, double value) {
    if (s->count < MOST_SAMPLES) {
        s->values[s->count++] = value;
    }
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_quantile(samples *s, double fraction) {
    if (s->count == 0) {
        return NAN;
    }
    qsort(s->values, s->count, sizeof *s->values, ascending);
    double rank = fraction * (double)(s->count - 1);
    double below = s->values[(size_t)floor(rank)];
    return below + (s->values[(size_t)ceil(rank)] - below) * (rank - floor(rank));
}

double samples_median(samples *s) {
    return samples_quantile(s, 0.5);
}

double samples_spread(samples *s, double low, double high) {
    return (samples_quantile(s, high) - samples_quantile(s, low)) / samples_median(s);
}
