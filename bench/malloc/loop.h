/* The same loop for Janus and for Linux: one block is taken and freed. */
#pragma once

#include <stdlib.h>

#include "bench/meter.h"

static inline void measure_one_block(void)
{
    for (meter_begin("malloc"); meter_wants_more();) {
        uint64_t start = meter_start();
        /* Or else the compiler would leave out both calls. */
        void *volatile block = malloc(128);
        bool has_failed = !block;

        free(block);
        meter_stop(start);
        meter_check(!has_failed, "malloc failed");
    }
    meter_report();
}
