/*
 * The word decides who owns a lock. The scheduler keeps the waiters in order, lends their urgency
 * to the owner, and gives one of them its turn at each release. components/sched/locks.c is that
 * half.
 */
#include <errno.h>
#include <interfaces/sched_wait.h>
#include <janus/lock.h>

enum {
    STANDING = SCHED_LOCK_YOUR_TURN | SCHED_LOCK_OTHERS_WAIT,
};

_Static_assert(SCHED_LOCK_YOUR_TURN == SCHED_LOCK_HAD_TURN, "one bit serves for both");

/* The component's count of releases. A stale one costs a call, which brings the right one. */
static _Atomic uint64_t last_seen;

void janus_wake_contender(const volatile void *word, bool is_kept_for_it)
{
    uintptr_t lock = (uintptr_t)word | (is_kept_for_it ? SCHED_LOCK_IS_KEPT_FOR_HEIR : 0);

    atomic_store_explicit(&last_seen, sched_wait_release_lock(lock), memory_order_relaxed);
}

void janus_give_up(struct janus_contender *self)
{
    if (self->standing & SCHED_LOCK_OTHERS_WAIT)
        janus_wake_contender(self->word, false);
    self->standing &= ~SCHED_LOCK_OTHERS_WAIT;
}

static long take(const struct janus_contender *self, uint32_t state)
{
    uint32_t taken = (state & ~self->mark) | janus_active_thread();

    if (self->standing & SCHED_LOCK_OTHERS_WAIT)
        taken |= self->mark;
    return atomic_compare_exchange_strong(self->word, &state, taken) ? 0 : -EAGAIN;
}

long janus_await_turn(struct janus_contender *self, uint32_t state, uint64_t deadline)
{
    uint32_t owner = state & LOCK_OWNER;
    uint32_t had_turn = self->standing & SCHED_LOCK_YOUR_TURN;
    /* Read before the word is marked, so the release that clears the mark is not yet counted. */
    uint64_t seen = last_seen;
    uint32_t marked = state | self->mark | (had_turn ? self->demand : 0);

    if (owner && !atomic_compare_exchange_strong(self->word, &state, marked))
        return -EAGAIN;
    long status = sched_wait_await_lock((uintptr_t)self->word | had_turn, owner, seen, deadline);
    if (status < 0) {
        janus_give_up(self);
        return status == -ETIMEDOUT ? status : -EAGAIN;
    }
    atomic_store_explicit(&last_seen, status & ~STANDING, memory_order_relaxed);
    self->standing |= status & STANDING;
    return status & SCHED_LOCK_YOUR_TURN ? 0 : -EAGAIN;
}

__attribute__((flatten)) long janus_contend(struct janus_contender *self, uint32_t state,
                                            uint64_t deadline)
{
    if (state & LOCK_OWNER || (state & self->mark && !(self->standing & SCHED_LOCK_YOUR_TURN))) {
        long status = janus_await_turn(self, state, deadline);

        if (status < 0)
            return status;
        state = *self->word;
        if (state & ~self->mark)
            return -EAGAIN;
    }
    return take(self, state);
}

long janus_lock_until(struct janus_lock *lock, uint64_t deadline)
{
    struct janus_contender self = {&lock->word, LOCK_IS_CONTENDED, LOCK_IS_DEMANDED, 0};
    long status;

    while ((status = janus_contend(&self, lock->word, deadline)) == -EAGAIN)
        continue;
    return status;
}

void janus_unlock_contended(struct janus_lock *lock)
{
    bool is_demanded = lock->word & LOCK_IS_DEMANDED;

    if (atomic_exchange(&lock->word, is_demanded ? LOCK_IS_CONTENDED : 0) & LOCK_IS_CONTENDED)
        janus_wake_contender(&lock->word, is_demanded);
}

void janus_hand_over(struct janus_lock *lock)
{
    uint32_t self = janus_active_thread();

    if (!atomic_compare_exchange_strong(&lock->word, &self, 0)) {
        atomic_store_explicit(&lock->word, LOCK_IS_CONTENDED, memory_order_release);
        janus_wake_contender(&lock->word, true);
    }
}
