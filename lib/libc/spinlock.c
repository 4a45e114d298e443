/* Spin locks that block: spinning would never let a preempted holder of lower priority finish. */
#include "musl.h"

enum {
    FREE = 0,
    HELD = EBUSY, /* as musl's pthread_spin_trylock sets and reports it */
};

/* The waiters of all spin locks together, since a lock has no room for a count of its own. */
static volatile int waiters;

int pthread_spin_lock(pthread_spinlock_t *lock)
{
    while (a_cas(lock, FREE, HELD) != FREE)
        __wait(lock, &waiters, HELD, 1);
    return 0;
}

int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    a_store(lock, FREE);
    if (waiters)
        __wake(lock, 1, 1);
    return 0;
}
