#pragma once

#include <janus.h>

static inline void spin_for(uint64_t nanoseconds)
{
    for (uint64_t end = janus_now() + nanoseconds; janus_now() < end;) {
        /* The emulator is slow to read the clock. */
        for (int i = 0; i < 200; i++)
            __asm__ volatile("");
    }
}
