/* Internal: lists of blocked threads, for libc and Patina. Each list needs a lock of its user's. */
#pragma once

#include <interfaces/sched.h>
#include <janus/lock.h>

/* It lives on the waiting thread's stack. */
struct janus_waiter {
    struct janus_waiter *next;
    struct janus_waiter *previous; /* the first's is the last */
    uintptr_t key;                 /* what it waits for */
    uint32_t thread;
    atomic_bool is_woken;
    uint64_t ranked_at; /* the scheduler's count of changes then; 0 until it has a rank */
    uint64_t rank;
};

static inline void janus_add_waiter(struct janus_waiter **list, struct janus_waiter *waiter,
                                    uintptr_t key)
{
    struct janus_waiter *first = *list;

    waiter->next = NULL;
    waiter->key = key;
    waiter->thread = janus_active_thread();
    atomic_init(&waiter->is_woken, false);
    waiter->ranked_at = 0;
    if (__builtin_expect(!first, 1)) {
        *list = waiter->previous = waiter;
        return;
    }
    waiter->previous = first->previous;
    first->previous = first->previous->next = waiter;
}

static inline void janus_remove_waiter(struct janus_waiter **list, struct janus_waiter *waiter)
{
    if (waiter->next)
        waiter->next->previous = waiter->previous;
    if (__builtin_expect(*list == waiter, 1)) {
        *list = waiter->next;
        return;
    }
    waiter->previous->next = waiter->next;
    if (!waiter->next)
        (*list)->previous = waiter->previous;
}

/* The first, from `waiter` on, that has that key and is not yet woken; or NULL. */
static inline struct janus_waiter *janus_next_waiter(struct janus_waiter *waiter, uintptr_t key)
{
    while (waiter && (waiter->key != key || waiter->is_woken))
        waiter = waiter->next;
    return waiter;
}

/* Puts a list that is not empty in order: by urgency, and among equals by arrival. */
void janus_sort_waiters(struct janus_waiter **list);

/* Whether the running thread is more urgent than all in a list that is not empty. */
bool janus_outranks_waiters(struct janus_waiter **list);

/* Of those with that key and not yet woken, the first in order. It makes no call unless there are
 * two. */
static inline struct janus_waiter *janus_most_urgent(struct janus_waiter **list, uintptr_t key)
{
    struct janus_waiter *first = janus_next_waiter(*list, key);

    if (!first || !janus_next_waiter(first->next, key))
        return first;
    janus_sort_waiters(list);
    return janus_next_waiter(*list, key);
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
