/* A lock at which no core waits for more than one turn of each other. */
#pragma once

#include <stdint.h>

struct ticket_lock {
    _Atomic uint32_t next;
    _Atomic uint32_t served;
} __attribute__((aligned(64)));

/* Only for a holder that waits for no other core. */
static inline void ticket_lock(struct ticket_lock *lock)
{
    const uint32_t ticket = lock->next++;

    while (lock->served != ticket)
        __builtin_ia32_pause();
}

static inline void ticket_unlock(struct ticket_lock *lock)
{
    lock->served++;
}
