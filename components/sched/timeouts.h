/* Deadlines in a binary heap: logarithmic time to add or remove one, in the worst case too. */
#pragma once

#include <stdint.h>

#include "gates/convention.h"

struct timeout {
    uint64_t deadline;
    uint32_t place; /* in the heap, from 1; 0 while not in it */
};

struct timeouts {
    uint32_t count;
    struct timeout *heap[1 + MAX_THREADS];
};

void timeouts_add(struct timeouts *timeouts, struct timeout *timeout);

/* Does nothing if it is not in the heap. */
void timeouts_remove(struct timeouts *timeouts, struct timeout *timeout);

/* NULL if there is none. */
static inline struct timeout *timeouts_first(const struct timeouts *timeouts)
{
    return timeouts->count ? timeouts->heap[1] : 0;
}
