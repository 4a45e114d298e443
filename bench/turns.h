/*
 * Meters that are compared take short turns on one CPU, so that each meets the host at the same
 * speed. bench/harness/native/alternation.py is their referee.
 */
#pragma once

#include <stdint.h>

enum {
    TURN_SAMPLES = 200,
    TURN_KEPT = 180, /* the fastest: the rest may hold an interrupt, or another process's time */
    /* A counter that the kernel does not have. To the native runner, reading it ends a turn. */
    TURN_COUNTER = 0x7475726e,
};

enum turn_answer {
    TURN_NO_REFEREE = -1,
    TURN_ENOUGH,
    TURN_AGAIN,
};

/* In ticks, less those of measuring nothing. All are 0 before a benchmark's first turn. */
struct turn {
    int64_t sum_of_kept;
    int64_t p99;
    int64_t max;
};
