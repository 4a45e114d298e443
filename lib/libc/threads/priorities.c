/* POSIX scheduling parameters and priority ceilings. */
#include <errno.h>
#include <sched.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

/* What the scheduler keeps for us. With none of these, the policy is SCHED_RR. */
enum {
    IS_FIFO = SCHED_POLICY_IS_FIFO,
    IS_OTHER = SCHED_POLICY_GOES_FIRST << 1,
    HAS_PRIORITY_ZERO = IS_OTHER << 1, /* as Linux's ordinary threads, below all real-time ones */
};

enum {
    HIGHEST_ON_LINUX = 99,
};

/* The component's priority in the spec. */
static long highest;

void janus_note_priority(void)
{
    highest = sched_get_priority(janus_active_thread());
}

void janus_pass_on_priority(uint32_t worker)
{
    long own = sched_get_priority(janus_active_thread());

    sched_set_deadline(worker, JANUS_FOREVER);
    sched_wait_set_policy(worker, own < highest ? own : highest,
                          sched_wait_get_policy(janus_active_thread()));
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

/* A priority that Linux has is one that the component may not use, even if Janus has none such. */
static bool is_forbidden(int priority)
{
    return priority > SCHED_HIGHEST_PRIORITY && priority <= HIGHEST_ON_LINUX;
}

long janus_linux_priority_limit(int policy, bool is_highest)
{
    if (!is_known(policy))
        return -EINVAL;
    return is_highest ? highest : SCHED_LOWEST_PRIORITY;
}

long janus_linux_set_policy(int tid, int policy, const int *priority)
{
    if (!is_known(policy) || !priority)
        return -EINVAL;
    if (is_forbidden(*priority))
        return -EPERM;
    if (policy != SCHED_OTHER)
        return sched_wait_set_policy(thread_of(tid), *priority, policy == SCHED_FIFO ? IS_FIFO : 0);
    if (*priority)
        return sched_wait_set_policy(thread_of(tid), *priority, IS_OTHER);
    return sched_wait_set_policy(thread_of(tid), SCHED_LOWEST_PRIORITY,
                                 IS_OTHER | HAS_PRIORITY_ZERO);
}

long janus_linux_get_policy(int tid)
{
    long kept = sched_wait_get_policy(thread_of(tid));

    if (kept < 0)
        return kept;
    if (kept & IS_OTHER)
        return SCHED_OTHER;
    return kept & IS_FIFO ? SCHED_FIFO : SCHED_RR;
}

long janus_linux_set_priority(int tid, const int *priority)
{
    if (janus_linux_get_policy(tid) == SCHED_OTHER)
        return janus_linux_set_policy(tid, SCHED_OTHER, priority);
    if (!priority)
        return -EINVAL;
    return is_forbidden(*priority) ? -EPERM : sched_set_priority(thread_of(tid), *priority);
}

long janus_linux_get_priority(int tid, int *priority)
{
    long status = priority ? sched_get_priority(thread_of(tid)) : -EINVAL;

    if (status < 0)
        return status;
    bool is_zero = status == SCHED_LOWEST_PRIORITY &&
                   sched_wait_get_policy(thread_of(tid)) == (IS_OTHER | HAS_PRIORITY_ZERO);
    *priority = is_zero ? 0 : (int)status;
    return 0;
}

int janus_enter_ceiling(int priority)
{
    if (sched_get_priority(janus_active_thread()) > priority)
        return EINVAL;
    long status = sched_wait_enter_ceiling(priority);

    if (status == 0)
        own_state()->ceilings |= 1ULL << priority;
    return (int)-status;
}

void janus_leave_ceilings(uint64_t priorities)
{
    for (uint64_t left = priorities & own_state()->ceilings; left; left &= left - 1) {
        own_state()->ceilings &= ~(left & -left);
        sched_wait_leave_ceiling(__builtin_ctzll(left));
    }
}
