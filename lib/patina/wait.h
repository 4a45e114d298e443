/*
 * Waiting for an object to be ready. Nothing is handed to a waiter: it is woken and looks again, so
 * an urgent thread never waits behind one that cannot run. Whoever changes an object or leaves its
 * list wakes the next waiter if it is still ready.
 */
#pragma once

#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>

#include "object.h"

struct waiter {
    struct janus_waiter queued;
    uint64_t sleeper; /* how it appears in a ring */
};

/* What one block is to end for. The scheduler takes two other components' wakes. */
struct alarm {
    uint64_t deadline;
    uint64_t peer;
    uint64_t manager;
};

static inline bool has_passed(uint64_t deadline)
{
    return deadline != JANUS_FOREVER && (deadline == PATINA_NO_WAIT || deadline <= janus_now());
}

/* -EINTR, or 0 for any other end of the block. */
static inline long sleep_for(const struct alarm *alarm)
{
    long status = sched_wait_block_for(alarm->peer, alarm->manager, alarm->deadline);

    return status == -EINTR ? status : 0;
}

/* The rest needs the object's lock. `kinds` is what the caller knows, so that the others cost
 * nothing. */

/* So that each looks again at what it waits for. */
void patina_wake_all(struct object *object);

/* The other end wakes one thread, the most urgent, which then passes the news on. */
void patina_publish_sleeper(struct object *object, enum side side);

long patina_unlock_and_wake(struct object *object, long status);

/* Returns `status`. */
static inline long unlock_and_pass_on(struct object *object, long status)
{
    return object->waiters ? patina_unlock_and_wake(object, status) : unlock_with(object, status);
}

static inline bool is_of(const struct object *object, enum kind kinds, enum kind wanted)
{
    return (kinds & wanted) && (!(kinds & ~wanted) || is_kind(object->handle, wanted));
}

/* 0 if an operation would succeed, -EAGAIN if it would wait, or else its error. */
static inline long readiness(const struct object *object, enum kind kinds, enum side side)
{
    if (is_of(object, kinds, KIND_CHANNEL))
        return ring_status(&object->ring, side);
    if (is_of(object, kinds, KIND_SEMAPHORE))
        return object->semaphore.count ? 0 : -EAGAIN;
    return has_passed(object->timer.next) ? 0 : -EAGAIN;
}

/* Joins the list and adds to the alarm. Look at a remote end again before blocking. */
static ALWAYS_INLINE long enter(struct object *object, enum kind kinds, enum side side,
                                struct waiter *self, struct alarm *alarm)
{
    struct remote *remote = kinds & KIND_CHANNEL ? object->remote : NULL;
    uint32_t thread = janus_active_thread();
    long status = remote && remote->familiar != thread ? remote->introduce(remote) : 0;

    if (status < 0)
        return status;
    bool is_alone = !object->waiters;
    janus_add_waiter(&object->waiters, &self->queued, side);
    if (remote) {
        if (!alarm->peer)
            alarm->peer = remote->peer;
        alarm->manager = remote->manager;
        bool is_direct = remote->peer && remote->peer == alarm->peer;
        remote->sleeps += SLEEPER_SERIAL;
        self->sleeper = remote->sleeps | thread | (is_direct ? 0 : SLEEPER_NEEDS_RELAY);
        if (is_alone)
            PUBLISH(&object->ring.memory->sides[side].sleeper, self->sleeper);
        else
            patina_publish_sleeper(object, side);
    } else if (is_of(object, kinds, KIND_TIMER) && object->timer.next < alarm->deadline) {
        alarm->deadline = object->timer.next;
    }
    return 0;
}

/* Follow it with unlock_and_pass_on, or wait again. */
static ALWAYS_INLINE void leave(struct object *object, enum kind kinds, enum side side,
                                struct waiter *self)
{
    janus_remove_waiter(&object->waiters, &self->queued);
    if (!(kinds & KIND_CHANNEL) || !object->remote)
        return;
    if (object->waiters)
        patina_publish_sleeper(object, side);
    else
        atomic_store_explicit(&object->ring.memory->sides[side].sleeper, 0, memory_order_relaxed);
}

/* Returns with the lock, unless with -EBADF. */
static ALWAYS_INLINE long sleep_once(struct object *object, enum kind kinds, enum side side,
                                     uint64_t deadline)
{
    patina_handle handle = object->handle;
    struct alarm alarm = {.deadline = deadline};
    struct waiter self;
    long status = enter(object, kinds, side, &self, &alarm);

    if (status < 0)
        return status;
    /* The other end takes no lock, and may have acted before it could see a sleeper. */
    if (!(kinds & KIND_CHANNEL) || ring_status(&object->ring, side) == -EAGAIN) {
        unlock_with(object, 0);
        status = sleep_for(&alarm);
        if (relock(object, handle, JANUS_FOREVER) < 0)
            return -EBADF;
    }
    leave(object, kinds, side, &self);
    return status;
}

/* For one that is not ready. Returns 0 with the lock once it is; or an error, without it. */
static ALWAYS_INLINE long await(struct object *object, enum kind kinds, enum side side,
                                uint64_t deadline)
{
    for (;;) {
        long slept = has_passed(deadline) ? -ETIMEDOUT : sleep_once(object, kinds, side, deadline);

        if (slept == -EBADF)
            return slept;
        long status = readiness(object, kinds, side);
        if (status == 0)
            return 0;
        if (status != -EAGAIN || slept < 0)
            return unlock_and_pass_on(object, status == -EAGAIN ? slept : status);
    }
}
