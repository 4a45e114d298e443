/* From a timer's deadline to the next instruction of the thread that it wakes, over a busy one. */
#include <errno.h>
#include <interfaces/sched.h>
#include <janus/self.h>

#include "bench/component.h"

enum {
    MOST_SAMPLES = 1000,
    SLEEP_NANOSECONDS = 30000,
};

static volatile uint64_t spins;

static void *spin(void *unused)
{
    run_at(USUAL_PRIORITY);
    while (meter_wants_more())
        spins++;
    return unused;
}

int main(void)
{
    meter_begin_at_most("interrupt", MOST_SAMPLES);
    start_thread(spin);
    while (meter_wants_more()) {
        uint64_t spins_before = spins;

        meter_prepare();
        uint64_t deadline = janus_now() + SLEEP_NANOSECONDS;
        long status = sched_block(deadline);
        uint64_t woken = meter_now();

        meter_check(status == -ETIMEDOUT && woken >= janus_ticks_at(deadline), "it woke early");
        /* A deadline that has passed before the thread is off the core needs no interrupt. */
        if (spins != spins_before)
            meter_record(woken - janus_ticks_at(deadline));
        else
            meter_discard();
    }
    meter_report();
    return 0;
}
