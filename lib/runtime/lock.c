/* The slow paths of a janus_lock. */
#include <janus/contender.h>

_Atomic uint64_t janus_releases_seen;

void janus_wake_contender(const volatile void *word, bool is_kept_for_it)
{
    uintptr_t lock = (uintptr_t)word | (is_kept_for_it ? SCHED_LOCK_IS_KEPT_FOR_HEIR : 0);

    atomic_store_explicit(&janus_releases_seen, sched_wait_release_lock(lock),
                          memory_order_relaxed);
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

__attribute__((flatten)) long janus_hand_over_contended(_Atomic uint32_t *word, uint32_t mark)
{
    atomic_store_explicit(word, mark, memory_order_release);
    janus_wake_contender(word, true);
    return 0;
}
