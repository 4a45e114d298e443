/* What a neighbour's false claims about its features must not break. */
#pragma once

#include <stdbool.h>

static inline bool is_state_sound(void)
{
    static __thread volatile int local = 41;
    volatile long double one = 1;
    volatile long double zero = 0;
    volatile double small = 1e-30;

    return local == 41 && one / 3 == 1.0L / 3 && one / zero > 1 && 1 + small == 1;
}
