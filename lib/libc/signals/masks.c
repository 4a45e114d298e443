/* Masks, which musl changes in every program. The rest of this folder is linked on use. */
#include "state.h"

static bool stand_in(void)
{
    return false;
}
weak_alias(stand_in, janus_review_signals);
weak_alias(stand_in, janus_has_signal_due);

static void do_nothing(void)
{
}
weak_alias(do_nothing, janus_hold_signals);
weak_alias(do_nothing, janus_release_signals);

static void set_mask(struct thread_signals *own, uint64_t mask)
{
    own->blocked = mask & ~UNSTOPPABLE;
    janus_review_signals();
}

long janus_linux_sigprocmask(int how, const uint64_t *set, uint64_t *old)
{
    struct thread_signals *own = &own_state()->signals;
    uint64_t before = own->blocked;

    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set)
        set_mask(own, how == SIG_BLOCK     ? before | *set
                      : how == SIG_UNBLOCK ? before & ~*set
                                           : *set);
    if (old)
        *old = before;
    return 0;
}

long janus_linux_sleep_masked(const struct timespec *span, const uint64_t *mask)
{
    struct thread_signals *own = &own_state()->signals;
    uint64_t before = own->blocked;

    if (mask)
        set_mask(own, *mask);
    long status = janus_linux_sleep(CLOCK_MONOTONIC, 0, span, NULL);
    if (!own->claim.signal.number) {
        set_mask(own, before);
        return status;
    }
    own->claim.mask_after = before;
    return -EINTR;
}
