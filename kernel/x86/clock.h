/* The time stamp counter, which is the system's only clock, and its rate. */
#pragma once

#include <stdint.h>

static inline uint64_t clock_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

struct rate {
    uint64_t counts;
    uint64_t ticks;
};

/*
 * Measures a counter against the time stamp counter, over at least `counts` of its steps. `start`
 * sets it counting down, and `read` gives 0 once it has run out. No ticks if it does not count.
 */
struct rate clock_compare(void (*start)(void), uint32_t (*read)(void), uint32_t counts);
