#include "channel/ring.h"

int ring_pick_free(const ring *slots, slot_test usable) {
    uint64_t refused = 0;
    for (;;) {
        int oldest = NO_SLOT;
        for (int index = 0; index < slots->count; index++) {
            const ring_slot *slot = &slots->slot[index];
            if (slot->state == SLOT_FREE && !(refused >> index & 1) &&
                (oldest == NO_SLOT || slot->freed < slots->slot[oldest].freed)) {
                oldest = index;
            }
        }
        if (oldest == NO_SLOT || usable.passes(usable.context, oldest)) {
            return oldest;
        }
        refused |= UINT64_C(1) << oldest;
    }
}

static int pick_next(const ring *slots, slot_test ready, bool closed) {
    int next = NO_SLOT;
    for (int index = 0; index < slots->count; index++) {
        const ring_slot *slot = &slots->slot[index];
        bool in_line = slot->state == SLOT_QUEUED || (slot->state == SLOT_WRITING && !closed);
        if (in_line && (next == NO_SLOT || slot->sequence < slots->slot[next].sequence)) {
            next = index;
        }
    }
    bool sent = next != NO_SLOT && slots->slot[next].state == SLOT_QUEUED;
    return sent && ready.passes(ready.context, next) ? next : NO_SLOT;
}

static int pick_newest(const ring *slots, slot_test ready) {
    uint64_t older_than = UINT64_MAX;
    for (;;) {
        int newest = NO_SLOT;
        for (int index = 0; index < slots->count; index++) {
            const ring_slot *slot = &slots->slot[index];
            if (slot->state == SLOT_QUEUED && slot->sequence < older_than &&
                (newest == NO_SLOT || slot->sequence > slots->slot[newest].sequence)) {
                newest = index;
            }
        }
        if (newest == NO_SLOT || ready.passes(ready.context, newest)) {
            return newest;
        }
        older_than = slots->slot[newest].sequence;
    }
}

int ring_pick_frame(const ring *slots, slot_test ready, bool closed) {
    return slots->mode == FPASS_FIFO ? pick_next(slots, ready, closed) : pick_newest(slots, ready);
}

int ring_find(const ring *slots, slot_state state) {
    for (int index = 0; index < slots->count; index++) {
        if (slots->slot[index].state == state) {
            return index;
        }
    }
    return NO_SLOT;
}

int ring_count(const ring *slots, slot_state state) {
    int count = 0;
    for (int index = 0; index < slots->count; index++) {
        count += slots->slot[index].state == state;
    }
    return count;
}

void ring_free(ring *slots, int slot) {
    slots->slot[slot].state = SLOT_FREE;
    slots->slot[slot].freed = ++slots->frees;
}

static void drop(ring *slots, int slot) {
    ring_free(slots, slot);
    slots->dropped++;
}

void ring_begin_write(ring *slots, int slot) {
    slots->slot[slot].state = SLOT_WRITING;
    slots->slot[slot].sequence = ++slots->last_begun;
}

void ring_publish(ring *slots, int slot) {
    slots->slot[slot].state = SLOT_QUEUED;
    /* With several writers, the reader may have passed it while it was being written. */
    if (slots->slot[slot].sequence < slots->last_read) {
        drop(slots, slot);
    }
}

void ring_drop_older(ring *slots, int slot) {
    for (int index = 0; index < slots->count; index++) {
        if (slots->slot[index].state == SLOT_QUEUED &&
            slots->slot[index].sequence < slots->slot[slot].sequence) {
            drop(slots, index);
        }
    }
}

void ring_begin_read(ring *slots, int slot) {
    slots->slot[slot].state = SLOT_READING;
    slots->last_read = slots->slot[slot].sequence;
    if (slots->mode == FPASS_LATEST) {
        ring_drop_older(slots, slot);
    }
}

bool ring_keeps(const ring *slots, int slot) {
    return slots->mode == FPASS_LATEST && slots->slot[slot].sequence == slots->last_read;
}

void ring_end_read(ring *slots, int slot) {
    if (ring_keeps(slots, slot)) {
        slots->slot[slot].state = SLOT_KEPT;
    } else {
        ring_free(slots, slot);
    }
}
