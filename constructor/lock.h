/*
 * The constructor's locks. Threads of every priority take them, so a waiter lends its own to the
 * holder: or else a spinner that outranks one holder would keep the constructor from everybody.
 * A holder must not block. All zeros is unlocked.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct lock {
    _Atomic uint32_t holder; /* thread */
    atomic_bool is_wanted;
};

/* Neither makes a call unless the lock is contended. */
void lock_take(struct lock *lock);
void lock_release(struct lock *lock);
