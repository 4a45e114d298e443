/* POSIX scheduling parameters. The spec chooses the policy, so all that a thread has is a priority.
 */
#include <errno.h>
#include <sched.h>

#include "life.h"
#include "linux.h"
#include "services.h"

/* The component's priority in the spec. */
static long ceiling;

void janus_note_priority(void)
{
    ceiling = sched_get_priority(janus_active_thread());
}

void janus_pass_on_priority(uint32_t worker)
{
    long own = sched_get_priority(janus_active_thread());

    sched_set_deadline(worker, JANUS_FOREVER);
    sched_set_priority(worker, own < ceiling ? own : ceiling);
}

static bool is_known(int policy)
{
    return policy == SCHED_OTHER || policy == SCHED_FIFO || policy == SCHED_RR;
}

/* To Linux, thread 0 is the caller. */
static uint32_t thread_of(int tid)
{
    return tid ? (uint32_t)tid : janus_active_thread();
}

long janus_linux_priority_limit(int policy, bool is_highest)
{
    if (!is_known(policy))
        return -EINVAL;
    return is_highest ? ceiling : SCHED_LOWEST_PRIORITY;
}

long janus_linux_set_priority(int tid, int policy, const int *priority)
{
    if (!is_known(policy) || !priority)
        return -EINVAL;
    /* Linux's ordinary threads, which run below all real-time ones. */
    bool is_ordinary = policy == SCHED_OTHER && *priority == 0;
    return sched_set_priority(thread_of(tid), is_ordinary ? SCHED_LOWEST_PRIORITY : *priority);
}

long janus_linux_get_priority(int tid, int *priority)
{
    long status = priority ? sched_get_priority(thread_of(tid)) : -EINVAL;

    if (status < 0)
        return status;
    *priority = (int)status;
    return 0;
}
