/*
 * Internal: waiting for a lock. The word decides who owns it. The scheduler keeps the waiters in
 * order, lends their urgency to the owner, and gives one of them its turn at each release.
 */
#pragma once

#include <errno.h>
#include <interfaces/sched_wait.h>
#include <janus/lock.h>

/* One thread's attempt at one lock. Set the first three. */
struct janus_contender {
    _Atomic uint32_t *word;
    uint32_t mark;
    uint32_t demand; /* LOCK_IS_DEMANDED; or 0, for a lock that is always kept for its waiters */
    uint32_t standing;
};

enum {
    LOCK_STANDING = SCHED_LOCK_YOUR_TURN | SCHED_LOCK_OTHERS_WAIT,
};

_Static_assert(SCHED_LOCK_YOUR_TURN == SCHED_LOCK_HAD_TURN, "one bit serves for both");

/* The component's count of releases. A stale one costs a call, which brings the right one. */
extern _Atomic uint64_t janus_releases_seen __attribute__((visibility("hidden")));

/* For one that stops after -EAGAIN, when the turn may be its to pass on. */
static inline void janus_give_up(struct janus_contender *self)
{
    if (self->standing & SCHED_LOCK_OTHERS_WAIT)
        janus_wake_contender(self->word, false);
    self->standing &= ~SCHED_LOCK_OTHERS_WAIT;
}

/* The wait of janus_contend alone, which gives 0 when the turn has come. */
static inline long janus_await_turn(struct janus_contender *self, uint32_t state, uint64_t deadline)
{
    uint32_t owner = state & LOCK_OWNER;
    uint32_t had_turn = self->standing & SCHED_LOCK_YOUR_TURN;
    /* Read before the word is marked, so the release that clears the mark is not yet counted. */
    uint64_t seen = janus_releases_seen;
    uint32_t marked = state | self->mark | (had_turn ? self->demand : 0);

    if (owner && !atomic_compare_exchange_strong(self->word, &state, marked))
        return -EAGAIN;
    long status = sched_wait_await_lock((uintptr_t)self->word | had_turn, owner, seen, deadline);
    if (status < 0) {
        janus_give_up(self);
        return status == -ETIMEDOUT ? status : -EAGAIN;
    }
    atomic_store_explicit(&janus_releases_seen, status & ~LOCK_STANDING, memory_order_relaxed);
    self->standing |= status & LOCK_STANDING;
    return status & SCHED_LOCK_YOUR_TURN ? 0 : -EAGAIN;
}

/*
 * One step, for a word that held `state`: takes the lock (0), or waits for it once. -EAGAIN says to
 * look at the word again; the other error is -ETIMEDOUT. Bits that it does not know stay in the
 * word. An owner that cannot unlock keeps it waiting.
 */
static inline long janus_contend(struct janus_contender *self, uint32_t state, uint64_t deadline)
{
    if (state & LOCK_OWNER || (state & self->mark && !(self->standing & SCHED_LOCK_YOUR_TURN))) {
        long status = janus_await_turn(self, state, deadline);

        if (status < 0)
            return status;
        state = *self->word;
        if (state & ~self->mark)
            return -EAGAIN;
    }
    uint32_t taken = (state & ~self->mark) | janus_active_thread();

    if (self->standing & SCHED_LOCK_OTHERS_WAIT)
        taken |= self->mark;
    return atomic_compare_exchange_strong(self->word, &state, taken) ? 0 : -EAGAIN;
}
