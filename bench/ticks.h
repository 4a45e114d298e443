/* Reads the time stamp counter so that a CPU cannot move work past the reading. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

enum {
    METER_EMPTY_SAMPLES = 1001,
};

/* rdtscp waits for all that came before it, and lfence keeps what follows from starting early. */
static inline __attribute__((always_inline)) uint64_t meter_now(void)
{
    uint64_t ticks;

    __asm__ volatile("rdtscp; lfence; shl $32, %%rdx; or %%rdx, %%rax"
                     : "=a"(ticks)
                     :
                     : "rcx", "rdx", "cc", "memory");
    return ticks;
}

static inline int meter_compare(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;

    return (first > second) - (first < second);
}

static inline void meter_time_nothing(uint64_t *ticks, int count)
{
    for (int i = 0; i < count; i++) {
        uint64_t start = meter_now();

        ticks[i] = meter_now() - start;
    }
}

/* The median of measuring nothing. */
static __attribute__((noinline, unused)) uint64_t meter_empty(void)
{
    static uint64_t ticks[METER_EMPTY_SAMPLES];

    meter_time_nothing(ticks, METER_EMPTY_SAMPLES);
    qsort(ticks, METER_EMPTY_SAMPLES, sizeof(*ticks), meter_compare);
    return ticks[METER_EMPTY_SAMPLES / 2];
}
