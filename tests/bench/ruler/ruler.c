/* Operations whose lengths are known. */
#include "bench/component.h"

int main(void)
{
    for (meter_begin("nothing"); meter_wants_more();)
        meter_stop(meter_start());
    meter_report();

    for (meter_begin("ramp"); meter_wants_more();) {
        uint64_t turns = meter.rounds * 37 % 100 + 1;

        __asm__ volatile("" : "+r"(turns)); /* worked out before the clock starts */
        uint64_t start = meter_start();

        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
        uint64_t ticks = meter_now() - start;
        kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS);
        meter_record(ticks);
    }
    meter_report();
    return 0;
}
