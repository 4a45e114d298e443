#include "constructor/lock.h"

#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

/* The waiter stays ready, so it passes on whatever priority it is lent in turn. */
static void wait_for(struct lock *lock, uint32_t holder)
{
    do {
        lock->is_wanted = true;
        sched_admin_thread_boost(holder, true);
        sched_yield_now();
    } while (lock->holder == holder);
    /* It may have let go before we boosted it. */
    sched_admin_thread_boost(holder, false);
}

void lock_take(struct lock *lock)
{
    uint32_t holder = 0;

    for (; !atomic_compare_exchange_strong(&lock->holder, &holder, janus_thread()); holder = 0)
        wait_for(lock, holder);
}

void lock_release(struct lock *lock)
{
    lock->holder = 0;
    if (atomic_exchange(&lock->is_wanted, false)) {
        sched_admin_thread_boost(janus_thread(), false);
        sched_yield_now();
    }
}
