#include <interfaces/null.h>
#include <interfaces/relay.h>

#include "bench/ticks.h"

long serve_relay_time_call(uint64_t *ticks)
{
    uint64_t start = meter_now();
    long status = null_nothing();

    *ticks = meter_now() - start;
    return status;
}
