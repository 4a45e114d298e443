/* Internal: a lock that blocks in the scheduler and needs no libc. All zeros is unlocked. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct janus_lock {
    _Atomic uintptr_t state;
};

/* Neither makes a call unless the lock is contended. */
void janus_lock(struct janus_lock *lock);
void janus_unlock(struct janus_lock *lock);
