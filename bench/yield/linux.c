/* Two threads yield to each other. Without SCHED_FIFO a round may go another way, and is then
 * discarded. */
#include <sched.h>

#include "bench/harness/linux/linux.h"
#include "bench/meter.h"

static volatile uint32_t partner_turns;

static void *partner(void *unused)
{
    do
        partner_turns++;
    while (sched_yield() == 0);
    return unused;
}

void measure_yield(void)
{
    run_at(HIGH);
    start_thread(partner, NULL);
    for (meter_begin("yield"); meter_wants_more();) {
        uint32_t turns = partner_turns;
        uint64_t start = meter_start();

        sched_yield();
        uint64_t ticks = meter_now() - start;
        if (partner_turns == turns + 1)
            meter_record(ticks);
        else
            meter_discard();
    }
    meter_report();
}
