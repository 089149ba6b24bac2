/* The deinterlacers written plainly, sharing no code with the kernels. */
#ifndef FRAMEPASS_TESTS_KERNELS_REFERENCE_H
#define FRAMEPASS_TESTS_KERNELS_REFERENCE_H

#include "kernels/picture.h"

/* One component at five times. The middle one has the rows of parity `given`. */
typedef struct five_fields {
    const component *at[5];
    int given, depth;
} five_fields;

/* Each sets only the missing rows of `output`. */
void reference_bob(const five_fields *fields, component *output);
void reference_adaptive(const five_fields *fields, component *output);
void reference_neural(const five_fields *fields, component *output);

#endif
