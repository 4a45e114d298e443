#include "wait.h"

void patina_publish_sleeper(struct object *object, enum side side)
{
    const struct waiter *first = (const struct waiter *)janus_most_urgent(&object->waiters, side);

    object->ring.memory->sides[side].sleeper = first ? first->sleeper : 0;
}

static inline uint32_t mark_woken(struct janus_waiter *waiter)
{
    atomic_store_explicit(&waiter->is_woken, true, memory_order_relaxed);
    return waiter->thread;
}

/* The thread to wake on that side, or 0. */
static uint32_t choose(struct object *object, enum side side)
{
    if (!janus_next_waiter(object->waiters, side) ||
        readiness(object, KIND_SOURCE, side) == -EAGAIN)
        return 0;
    struct janus_waiter *waiter = janus_most_urgent(&object->waiters, side);
    return waiter ? mark_woken(waiter) : 0;
}

static NOINLINE long unlock_and_wake_any(struct object *object, long status)
{
    janus_send_owed_wake(&object->owed_wake);
    uint32_t receiver = choose(object, RECEIVER);
    uint32_t sender = is_kind(object->handle, KIND_CHANNEL) ? choose(object, SENDER) : 0;

    if (!receiver && !sender)
        return unlock_with(object, status);
    /* A thread that preempts us must then wait for the lock, and so lets us wake the other. */
    if (receiver && sender)
        sched_wake(sender);
    janus_unlock_and_wake(&object->lock, &object->owed_wake, receiver ? receiver : sender);
    return status;
}

long patina_unlock_and_wake(struct object *object, long status)
{
    struct janus_waiter *only = object->waiters;

    if (only->next || only->is_woken)
        return unlock_and_wake_any(object, status);
    if (readiness(object, KIND_SOURCE, only->key) == -EAGAIN)
        return unlock_with(object, status);
    janus_unlock_and_wake(&object->lock, &object->owed_wake, mark_woken(only));
    return status;
}

void patina_wake_all(struct object *object)
{
    for (struct janus_waiter *waiter = object->waiters; waiter; waiter = waiter->next) {
        waiter->is_woken = true;
        sched_wake(waiter->thread);
    }
}
