#include "timers.h"

#include <interfaces/sched.h>

#include "link.h"
#include "lock.h"
#include "net/arp/arp.h"
#include "net/dhcp/dhcp.h"
#include "net/discovery.h"
#include "poller.h"
#include "presence.h"

static uint32_t timers_thread;
/* The thread runs the timers again by then. It is 0 until it has first run. */
static uint64_t next_run;

uint64_t clock_now(void)
{
    return janus_now();
}

void timers_request(uint64_t deadline)
{
    if (deadline >= next_run)
        return;
    next_run = deadline;
    if (janus_active_thread() != timers_thread)
        sched_wake(timers_thread);
}

uint64_t timers_run(void)
{
    static struct link_state link;

    timers_thread = janus_thread();
    if (janus_now() >= link.watch_at) {
        link = link_watch(janus_now());
        poller_nudge();
    }

    presence_prepare(link.is_up);
    manager_lock();
    next_run = link.watch_at;
    presence_update(link.is_up);

    uint64_t now = janus_now();
    uint64_t dhcp_due_at = dhcp_run_timer(now);
    timers_request(discovery_run_timer(now));
    timers_request(dhcp_due_at);
    timers_request(arp_retry(now));
    link_flush();

    uint64_t deadline = next_run;
    manager_unlock();
    return deadline;
}
