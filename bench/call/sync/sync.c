/*
 * A null call through the kernel, which has not seen the thread switch and the call that led to
 * it. Two threads take turns: each yields, and then calls the relay, which times the kernel call.
 */
#include <interfaces/null.h>
#include <interfaces/relay.h>
#include <interfaces/sched.h>

#include "bench/component.h"

static void *take_turns(void *unused)
{
    static volatile uint32_t last_thread;

    while (must(sched_yield_now()) == 0 && meter_wants_more()) {
        uint64_t ticks = 0;

        if (last_thread == janus_thread())
            continue;
        last_thread = janus_thread();
        meter_prepare();
        must(relay_time_call(&ticks));
        meter_record(ticks);
    }
    return unused;
}

int main(void)
{
    uint64_t before = 0;
    uint64_t after = 0;

    meter_begin("call-kernel-sync");
    must(null_count(&before));
    pthread_t other = start_thread(take_turns);
    take_turns(NULL);
    must(-pthread_join(other, NULL));
    must(null_count(&after));
    meter_check(after - before == meter.rounds, "the server did not run every call");
    meter_report();
    return 0;
}
