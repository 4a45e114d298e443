/* Waiting for signals. */
#include "lib/libc/linux.h"
#include "state.h"

long janus_linux_sigpending(uint64_t *set)
{
    expire_timers();
    *set = janus_pending_signals() & own_state()->signals.blocked;
    return 0;
}

/* Ends the wait if it has a signal or is told to, and otherwise makes it known to senders. */
static bool take_or_await(uint64_t set, siginfo_t *taken, bool is_over)
{
    struct thread_signals *own = &own_state()->signals;

    expire_timers();
    janus_lock_signals();
    own->awaited = 0;
    own->is_waiting = false;
    bool has_one = janus_take_signal(set, taken);
    if (!has_one && !is_over) {
        own->awaited = set;
        own->is_waiting = true;
    }
    janus_unlock_signals();
    return has_one;
}

long janus_linux_sigtimedwait(const uint64_t *set, siginfo_t *information,
                              const struct timespec *timeout)
{
    uint64_t deadline;
    siginfo_t taken;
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
        *information = taken;
    return taken.si_signo;
}
