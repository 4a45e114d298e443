/* Walks through a graph of nodes; interfaces/left.idl has the terms. */
#pragma once

#include <interfaces/left.h>
#include <interfaces/right.h>

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"

enum {
    /* Counting enters the kernel, which brings it up to date. A walk must work without that too. */
    COUNTING = 1 << 0,
    CRASH_AT_END = 1 << 1,
    WORK_AT_END = 1 << 2, /* that needs the scheduler and the constructor */
};

static inline uint64_t kernel_calls(uint32_t how)
{
    return how & COUNTING ? kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS) : 0;
}

static inline long take_step(uint64_t route, uint32_t how, uint32_t self, uint64_t *digest,
                             uint64_t *paths)
{
    *digest = 0;
    *paths = 1;
    long status = route & 1 ? right_walk(route >> 1, how, self, kernel_calls(how), digest, paths)
                            : left_walk(route >> 1, how, self, kernel_calls(how), digest, paths);

    return status < 0 ? -status : status;
}
