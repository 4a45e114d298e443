/* Without gates every call enters the kernel, which counts it. It needs grants = ["counters"]. */
#pragma once

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"

static inline long calls_so_far(void)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS);
}
