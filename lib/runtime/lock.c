/*
 * Waiters block on the owner in the scheduler, which so knows whom to lend their urgency. Unlocking
 * wakes them all, and the policy decides who gets the lock next.
 */
#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>
#include <janus/lock.h>

enum {
    REMEMBERED_OWNERS = 32,
};

/* Counts of releases, by owner. A wrong one costs a call, which brings the right one. */
static _Atomic uint64_t last_seen[REMEMBERED_OWNERS];

static void remember(uint32_t owner, long releases)
{
    atomic_store_explicit(&last_seen[owner % REMEMBERED_OWNERS], releases, memory_order_relaxed);
}

long janus_await_owner(_Atomic uint32_t *word, uint32_t state, uint32_t mark, uint64_t deadline)
{
    uint32_t owner = state & LOCK_OWNER;
    /* Read before the word is marked, so the release that clears the mark is not yet counted. */
    uint64_t seen = last_seen[owner % REMEMBERED_OWNERS];

    if (!atomic_compare_exchange_strong(word, &state, state | mark))
        return 0;
    long status = sched_wait_await_release(owner, seen, deadline);
    /* The owner may have unlocked before it ended. */
    if (status == -ESRCH || status == -EDEADLK)
        return *word == (state | mark) ? sched_block(deadline) : 0;
    if (status < 0)
        return status;
    remember(owner, status);
    return 0;
}

void janus_wake_contenders(void)
{
    remember(janus_active_thread(), sched_wait_release());
}

long janus_lock_until(struct janus_lock *lock, uint64_t deadline)
{
    while (!janus_try_lock(lock)) {
        uint32_t state = lock->word;

        if (state &&
            janus_await_owner(&lock->word, state, LOCK_IS_CONTENDED, deadline) == -ETIMEDOUT)
            return -ETIMEDOUT;
    }
    return 0;
}
