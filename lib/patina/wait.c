#include "wait.h"

/* The other end wakes one thread, which then passes the news on. */
static void publish_sleeper(struct object *object, enum side side, const struct janus_waiter *first)
{
    uint32_t sleeper = first ? first->thread : 0;

    if (first && ((const struct waiter *)first)->needs_relay)
        sleeper |= SLEEPER_NEEDS_RELAY;
    object->ring.memory->sides[side].sleeper = sleeper;
}

long patina_enter(struct object *object, enum side side, struct waiter *self, struct alarm *alarm)
{
    struct remote *remote = object->remote;
    long status = remote ? remote->introduce(remote) : 0;

    if (status < 0)
        return status;
    janus_add_waiter(&object->waiters, &self->queued, side);
    if (remote) {
        if (!alarm->peer)
            alarm->peer = remote->peer;
        alarm->manager = remote->manager;
        self->needs_relay = !remote->peer || remote->peer != alarm->peer;
        publish_sleeper(object, side, janus_most_urgent(object->waiters, side));
    } else if (is_kind(object->handle, KIND_TIMER) && object->timer.next < alarm->deadline) {
        alarm->deadline = object->timer.next;
    }
    return 0;
}

void patina_leave(struct object *object, struct waiter *self)
{
    enum side side = self->queued.key;

    janus_remove_waiter(&object->waiters, &self->queued);
    if (object->remote)
        publish_sleeper(object, side, janus_most_urgent(object->waiters, side));
}

/* The thread to wake on that side, or 0. */
static inline uint32_t choose(struct object *object, enum side side)
{
    struct janus_waiter *waiter = janus_next_waiter(object->waiters, side);

    if (!waiter || readiness(object, side) == -EAGAIN)
        return 0;
    waiter = janus_most_urgent(waiter, side);
    atomic_store_explicit(&waiter->is_woken, true, memory_order_relaxed);
    return waiter->thread;
}

long patina_unlock_and_wake(struct object *object, long status)
{
    uint32_t receiver = choose(object, RECEIVER);
    uint32_t sender = choose(object, SENDER);

    /* A thread that preempts us must then wait for the lock, and so lets us wake the other. */
    if (receiver && sender)
        sched_wake(sender);
    janus_unlock(&object->lock);
    if (receiver || sender)
        sched_wake(receiver ? receiver : sender);
    return status;
}

void patina_wake_all(struct object *object)
{
    for (struct janus_waiter *waiter = object->waiters; waiter; waiter = waiter->next) {
        waiter->is_woken = true;
        sched_wake(waiter->thread);
    }
}

/* Returns with the lock, unless with -EBADF. */
static long sleep_once(struct object *object, enum side side, uint64_t deadline)
{
    patina_handle handle = object->handle;
    struct alarm alarm = {.deadline = deadline};
    struct waiter self;
    long status = patina_enter(object, side, &self, &alarm);

    if (status < 0)
        return status;
    /* The other end takes no lock, and may have acted before it could see a sleeper. */
    if (!object->remote || ring_status(&object->ring, side) == -EAGAIN) {
        janus_unlock(&object->lock);
        status = sleep_for(&alarm);
        if (!lock_object(handle, KIND_SOURCE))
            return -EBADF;
    }
    patina_leave(object, &self);
    return status;
}

__attribute__((flatten)) long patina_await(struct object *object, enum side side, uint64_t deadline)
{
    for (long slept = 0; slept != -EBADF; slept = sleep_once(object, side, deadline)) {
        long status = readiness(object, side);

        if (status == 0)
            return 0;
        if (status != -EAGAIN)
            return unlock_and_pass_on(object, status);
        if (slept < 0 || has_passed(deadline))
            return unlock_and_pass_on(object, slept < 0 ? slept : -ETIMEDOUT);
    }
    return -EBADF;
}
