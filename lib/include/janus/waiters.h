/* Internal: lists of blocked threads, for libc and Patina. Each list needs a lock of its user's. */
#pragma once

#include <interfaces/sched.h>
#include <janus/lock.h>

/* It lives on the waiting thread's stack. */
struct janus_waiter {
    struct janus_waiter *next;
    uintptr_t key; /* what it waits for */
    uint32_t thread;
    atomic_bool is_woken;
};

/* The link that points at `waiter`, which is in the list; for NULL, the last link. */
static inline struct janus_waiter **janus_link_to(struct janus_waiter **list,
                                                  const struct janus_waiter *waiter)
{
    while (*list != waiter)
        list = &(*list)->next;
    return list;
}

static inline void janus_add_waiter(struct janus_waiter **list, struct janus_waiter *waiter,
                                    uintptr_t key)
{
    *waiter = (struct janus_waiter){.key = key, .thread = janus_active_thread()};
    *janus_link_to(list, NULL) = waiter;
}

static inline void janus_remove_waiter(struct janus_waiter **list, struct janus_waiter *waiter)
{
    *janus_link_to(list, waiter) = waiter->next;
}

/* The first, from `waiter` on, that has that key and is not yet woken; or NULL. */
static inline struct janus_waiter *janus_next_waiter(struct janus_waiter *waiter, uintptr_t key)
{
    while (waiter && (waiter->key != key || waiter->is_woken))
        waiter = waiter->next;
    return waiter;
}

/* Asks the scheduler about `first` and each of its rivals, since urgency changes during a wait. */
struct janus_waiter *janus_rank_waiters(struct janus_waiter *first);

/* Of those, the most urgent, and among equals the earliest. It makes no call unless there are two.
 */
static inline struct janus_waiter *janus_most_urgent(struct janus_waiter *list, uintptr_t key)
{
    struct janus_waiter *first = janus_next_waiter(list, key);

    return first && janus_next_waiter(first->next, key) ? janus_rank_waiters(first) : first;
}

/*
 * A wake is sent after unlocking, since the woken thread may run at once and need the lock. A waker
 * can be preempted in between for any time, so meanwhile `owed` names the thread, and the next
 * waker sends that wake too. Call the first of these with the lock, before choosing whom to wake.
 */
static inline void janus_send_owed_wake(_Atomic uint32_t *owed)
{
    uint32_t thread = *owed;

    if (__builtin_expect(thread != 0, 0)) {
        if (thread != janus_active_thread())
            sched_wake(thread);
        *owed = 0;
    }
}

static inline void janus_unlock_and_wake(struct janus_lock *lock, _Atomic uint32_t *owed,
                                         uint32_t thread)
{
    atomic_store_explicit(owed, thread, memory_order_release);
    janus_unlock(lock);
    sched_wake(thread);
    atomic_compare_exchange_strong(owed, &thread, 0);
}
