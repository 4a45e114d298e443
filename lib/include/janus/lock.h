/* Internal: a lock with priority inheritance that needs no libc. All zeros is unlocked. */
#pragma once

#include <janus.h>
#include <janus/self.h>
#include <stdatomic.h>

/* The owner's thread id and a flag, laid out as Linux has its inheriting futexes. */
struct janus_lock {
    _Atomic uint32_t word;
};

enum {
    LOCK_OWNER = MAX_THREADS - 1,
    LOCK_IS_CONTENDED = 1U << 31,
};

/*
 * If the word still holds `state`, adds `mark` and waits until its owner releases some lock; so try
 * again afterwards. Returns 0, -ETIMEDOUT or -EINTR. An owner that cannot unlock keeps it waiting.
 */
long janus_await_owner(_Atomic uint32_t *word, uint32_t state, uint32_t mark, uint64_t deadline);

/* For an owner that has just cleared a contended word. */
void janus_wake_contenders(void);

/* 0 or -ETIMEDOUT. */
long janus_lock_until(struct janus_lock *lock, uint64_t deadline);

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
    if (atomic_exchange(&lock->word, 0) & LOCK_IS_CONTENDED)
        janus_wake_contenders();
}
