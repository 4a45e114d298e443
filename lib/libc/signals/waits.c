/* Waiting for signals. */
#include "lib/libc/linux.h"
#include "state.h"

long janus_linux_sigpending(uint64_t *set)
{
    const struct thread_signals *own = &own_state()->signals;

    *set = pending_signals(own) & own->blocked;
    return 0;
}

/* Ends the wait if it has a signal or is told to, and otherwise makes it known to senders. */
static bool take_or_await(uint64_t set, struct signal_facts *taken, bool is_over)
{
    struct thread_signals *own = &own_state()->signals;

    janus_lock_signals();
    bool has_one = janus_take_signal(set, taken);
    own->awaited = has_one || is_over ? 0 : set;
    janus_unlock_signals();
    /* It may have been alerted for others, which it leaves. */
    if (!own->awaited)
        janus_review_signals();
    return has_one;
}

long janus_linux_sigtimedwait(const uint64_t *set, siginfo_t *information,
                              const struct timespec *timeout)
{
    uint64_t deadline;
    struct signal_facts taken;
    long status = janus_deadline_after(timeout, &deadline);

    if (status < 0)
        return status;
    while (!take_or_await(*set & ~UNSTOPPABLE, &taken, status < 0)) {
        if (status < 0)
            return status;
        if (is_interrupted())
            status = -EINTR;
        else if (sched_block(deadline) == -ETIMEDOUT)
            status = -EAGAIN;
    }
    if (information)
        *information = janus_describe_signal(&taken);
    return taken.number;
}
