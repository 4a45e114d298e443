/*
 * The lock's word is 0, or LOCKED together with a list of the waiters, which lie on their own
 * stacks. Unlocking wakes them all, so the scheduler's priorities decide who gets it next.
 */
#include <interfaces/sched.h>
#include <janus/lock.h>

enum {
    LOCKED = 1,
};

struct waiter {
    struct waiter *next;
    uint32_t thread;
    atomic_bool released;
};

static struct waiter *waiters_in(uintptr_t state)
{
    return (struct waiter *)(state & ~(uintptr_t)LOCKED);
}

void janus_lock(struct janus_lock *lock)
{
    for (;;) {
        uintptr_t state = 0;

        if (atomic_compare_exchange_strong(&lock->state, &state, LOCKED))
            return;
        struct waiter self = {.next = waiters_in(state), .thread = janus_thread()};
        if (!atomic_compare_exchange_strong(&lock->state, &state, (uintptr_t)&self | LOCKED))
            continue;
        while (!self.released)
            sched_block(JANUS_FOREVER);
    }
}

void janus_unlock(struct janus_lock *lock)
{
    struct waiter *waiter = waiters_in(atomic_exchange(&lock->state, 0));

    while (waiter) {
        /* A released waiter may leave at once, and its entry goes with it. */
        struct waiter *next = waiter->next;
        uint32_t thread = waiter->thread;

        waiter->released = true;
        sched_wake(thread);
        waiter = next;
    }
}
