/* Masks, which musl changes in every program. The rest of this folder is linked on use. */
#include "state.h"

atomic_bool janus_uses_signals;

long janus_linux_sigprocmask(int how, const uint64_t *set, uint64_t *old)
{
    struct thread_signals *own = &own_state()->signals;

    /* What was sent under the old mask is not held back by the new one. */
    deliver_signals();
    uint64_t before = own->blocked;

    if (set && how == SIG_BLOCK)
        own->blocked = before | (*set & ~UNSTOPPABLE);
    else if (set && how == SIG_UNBLOCK)
        own->blocked = before & ~*set;
    else if (set && how == SIG_SETMASK)
        own->blocked = *set & ~UNSTOPPABLE;
    else if (set)
        return -EINVAL;
    if (old)
        *old = before;
    return 0;
}

long janus_linux_sleep_masked(const struct timespec *span, const uint64_t *mask)
{
    struct thread_signals *own = &own_state()->signals;
    uint64_t before = own->blocked;

    if (mask)
        own->blocked = *mask & ~UNSTOPPABLE;
    long status = janus_linux_sleep(CLOCK_MONOTONIC, 0, span, NULL);
    deliver_signals();
    own->blocked = before;
    return status;
}
