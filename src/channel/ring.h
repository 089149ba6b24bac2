/* The order of frames in a channel: who has each slot, and who gets it next.
 * It knows no API and takes no lock. Slots are indexes, and NO_SLOT means none. */
#ifndef FRAMEPASS_CHANNEL_RING_H
#define FRAMEPASS_CHANNEL_RING_H

#include <framepass/channel.h>

#include <stdbool.h>

enum { NO_SLOT = -1 };

typedef enum slot_state {
    SLOT_FREE,
    SLOT_WRITING,
    SLOT_QUEUED,
    SLOT_READING,
    SLOT_KEPT /* LATEST: the last frame read, for repeats. */
} slot_state;

typedef struct ring_slot {
    slot_state state;
    uint64_t sequence;
    uint64_t freed; /* When it last came free, counted in frees. */
} ring_slot;

typedef struct ring {
    fpass_mode mode;
    int count;
    uint64_t last_begun, last_read, frees;
    uint64_t dropped;
    ring_slot slot[FPASS_MAX_SLOTS];
} ring;

/* Asks about a slot's storage. It may cost a driver call, so the ring asks little. */
typedef struct slot_test {
    bool (*passes)(void *context, int slot);
    void *context;
} slot_test;

/* The slot that has been free the longest, among those that pass. */
int ring_pick_free(const ring *slots, slot_test usable);
/* FIFO: the next in sequence, if it passes. LATEST: the newest that passes.
 * Once closed, frames still being written will never come, and hold nothing up. */
int ring_pick_frame(const ring *slots, slot_test ready, bool closed);
/* The first slot in that state. */
int ring_find(const ring *slots, slot_state state);
int ring_count(const ring *slots, slot_state state);

void ring_begin_write(ring *slots, int slot);
void ring_publish(ring *slots, int slot);
/* LATEST: frees the frames that are older than this one and were never read. */
void ring_drop_older(ring *slots, int slot);
void ring_begin_read(ring *slots, int slot);
/* Whether the slot, once read, stays for repeats. */
bool ring_keeps(const ring *slots, int slot);
void ring_end_read(ring *slots, int slot);
void ring_free(ring *slots, int slot);

#endif
