#include "timers.h"

#include <interfaces/sched.h>

#include "link.h"
#include "lock.h"
#include "net/arp.h"

static uint32_t timers_thread;
/* The thread runs the timers again by then. It is 0 until it has first run. */
static uint64_t next_run;

void timers_request(uint64_t deadline)
{
    if (deadline >= next_run)
        return;
    next_run = deadline;
    if (janus_active_thread() != timers_thread)
        sched_wake(timers_thread);
}

void timers_run(void)
{
    timers_thread = janus_thread();
    for (;;) {
        manager_lock();
        next_run = NEVER;
        timers_request(arp_retry(janus_now()));
        link_flush();
        uint64_t deadline = next_run;
        manager_unlock();
        sched_block(deadline);
    }
}
