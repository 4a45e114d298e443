/* A yield to another thread and its yield back, each through the scheduler. */
#include <interfaces/sched.h>

#include "bench/component.h"

static volatile uint32_t partner_turns;

static void *partner(void *unused)
{
    do
        partner_turns++;
    while (sched_yield_now() == 0);
    return unused;
}

int main(void)
{
    start_thread(partner);
    while (!partner_turns)
        must(sched_yield_now());
    for (meter_begin("yield"); meter_wants_more();) {
        uint32_t turns = partner_turns;
        uint64_t start = meter_start();
        long status = sched_yield_now();

        meter_stop(start);
        must(status);
        meter_check(partner_turns == turns + 1, "the other thread did not run once");
    }
    meter_report();
    return 0;
}
