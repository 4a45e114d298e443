/* Internal: a lock with priority inheritance that needs no libc. All zeros is unlocked. */
#pragma once

#include <janus.h>
#include <janus/self.h>
#include <stdatomic.h>

/*
 * The owner's thread id and a mark, laid out as Linux has its inheriting futexes. A word that has
 * the mark and no owner is kept for the waiter whose turn it is.
 */
struct janus_lock {
    _Atomic uint32_t word;
};

enum {
    LOCK_OWNER = MAX_THREADS - 1,
    /*
     * A janus_lock is held briefly, so a running thread may take it ahead of a waiter that has yet
     * to wake up. A waiter that has been passed over adds this, and the lock is then kept for it.
     */
    LOCK_IS_DEMANDED = 1U << 29,
    LOCK_IS_CONTENDED = 1U << 31,
};

/* For an owner that has just taken its id out of a marked word. That may be gone by now. */
void janus_wake_contender(const volatile void *word, bool is_kept_for_it);

/* 0 or -ETIMEDOUT. */
long janus_lock_until(struct janus_lock *lock, uint64_t deadline);
void janus_unlock_contended(struct janus_lock *lock);

/* Returns 0, so that it can be an unlock's last step. */
long janus_hand_over_contended(_Atomic uint32_t *word, uint32_t mark);

/* None of these makes a call unless the lock is contended. Only the owner may unlock. */

static inline bool janus_try_lock(struct janus_lock *lock)
{
    uint32_t unlocked = 0;

    return atomic_compare_exchange_strong(&lock->word, &unlocked, janus_active_thread());
}

static inline void janus_lock(struct janus_lock *lock)
{
    if (!janus_try_lock(lock))
        janus_lock_until(lock, JANUS_FOREVER);
}

static inline void janus_unlock(struct janus_lock *lock)
{
    uint32_t self = janus_active_thread();

    if (!atomic_compare_exchange_strong(&lock->word, &self, 0))
        janus_unlock_contended(lock);
}

/* Unlocks a word that waiters give that mark, and keeps it for the one whose turn it is, if any. */
static inline void janus_hand_over(_Atomic uint32_t *word, uint32_t mark)
{
    uint32_t self = janus_active_thread();

    if (!atomic_compare_exchange_strong(word, &self, 0))
        janus_hand_over_contended(word, mark);
}
