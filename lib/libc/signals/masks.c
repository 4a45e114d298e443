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

uint64_t janus_swap_signal_mask(uint64_t mask)
{
    struct thread_signals *own = &own_state()->signals;
    uint64_t before = own->blocked;

    set_mask(own, mask);
    return before;
}

void janus_restore_signal_mask(uint64_t before)
{
    struct thread_signals *own = &own_state()->signals;

    if (own->claim.signal.number)
        own->claim.mask_after = before;
    else
        set_mask(own, before);
}

long janus_linux_sigsuspend(const uint64_t *mask)
{
    uint64_t before = janus_swap_signal_mask(*mask);

    janus_linux_sleep(CLOCK_MONOTONIC, 0, NULL, NULL);
    janus_restore_signal_mask(before);
    return -EINTR;
}
