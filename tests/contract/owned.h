/* Memory that a program has already, to send from and to receive into. */
#ifndef FRAMEPASS_TESTS_CONTRACT_OWNED_H
#define FRAMEPASS_TESTS_CONTRACT_OWNED_H

#include "support/rig.h"

typedef enum owned_layout {
    OWNED_TIGHT,  /* Rows with no gap, and a pitch of zero. */
    OWNED_PADDED, /* Rows at an offset and a pitch that are aligned only to a sample. */
    OWNED_IMAGE,  /* A CUDA array, a CL image or a GL texture. */
    OWNED_LAYOUTS
} owned_layout;

typedef struct owned {
    side *owner;
    owned_layout layout;
    fpass_memory memory;                       /* As the library takes it. */
    fpass_frame view;                          /* As side_fill takes it. */
    fpass_frame allocations[FPASS_MAX_PLANES]; /* Each plane with its guard bytes, as a buffer. */
} owned;

/* In the format and size of `desc`. */
owned owned_create(side *owner, const fpass_channel_desc *desc, owned_layout layout);
void owned_destroy(owned *self);

/* Fails unless it holds the pattern, and every byte around its rows is untouched. */
void owned_check(const owned *self, uint32_t seed);

/* fpass_send and fpass_receive, with the side's queue and with its GL context current. */
fpass_status owned_send(rig *r, const owned *source, const fpass_meta *meta);
fpass_status owned_receive(rig *r, const owned *target, fpass_frame *received);

#endif
