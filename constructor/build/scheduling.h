/* What the spec says of cores and CPU time, for this machine and its scheduler. */
#pragma once

#include "constructor/state/image.h"

static inline uint32_t scheduling_core_count(void)
{
    return plan->core_count < boot->core_count ? plan->core_count : boot->core_count;
}

/* On a machine with fewer cores than the spec names, the numbers wrap around. */
uint64_t scheduling_cores(const struct component *component);
uint32_t scheduling_main_core(const struct component *component);

/* Tells the running scheduler of an instance that has just been loaded. */
void scheduling_announce(const struct component *component);
