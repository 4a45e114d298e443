/* From a timer's deadline to the next instruction of the thread that it wakes, whatever runs. */
#include <errno.h>
#include <interfaces/sched.h>
#include <janus/self.h>

#include "bench/component.h"

enum {
    /* The sleeps vary, so that deadlines fall on every part of the others' work. */
    SHORTEST_SLEEP = 5000,
    SLEEP_SPREAD = 20000,
    LEAST_FAULTS = 6, /* three rounds of the crasher and its server */
};

int main(void)
{
    unsigned seed = 1;

    for (meter_begin("interrupt-beside-noise"); meter_wants_more();) {
        meter_prepare();
        uint64_t deadline = janus_now() + SHORTEST_SLEEP + rand_r(&seed) % SLEEP_SPREAD;
        long status = sched_block(deadline);
        uint64_t woken = meter_now();

        meter_check(status == -ETIMEDOUT && woken >= janus_ticks_at(deadline), "it woke early");
        meter_record(woken - janus_ticks_at(deadline));
    }
    meter_check(kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_FAULTS) >= LEAST_FAULTS,
                "the noise stopped");
    meter_report();
    return 0;
}
