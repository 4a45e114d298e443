/*
 * Waiting for an object to be ready. Nothing is handed to a waiter: it is woken and looks again, so
 * a running thread never waits behind one that cannot run. Whoever changes an object or leaves its
 * list wakes the next waiter if it is still ready.
 */
#pragma once

#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>

#include "object.h"

struct waiter {
    struct janus_waiter queued;
    bool needs_relay;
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

/* The rest needs the object's lock. */

/* 0 if an operation would succeed, -EAGAIN if it would wait, or else its error. */
static inline long readiness(const struct object *object, enum side side)
{
    patina_handle handle = object->handle;

    if (is_kind(handle, KIND_CHANNEL))
        return ring_status(&object->ring, side);
    if (is_kind(handle, KIND_SEMAPHORE))
        return object->semaphore.count ? 0 : -EAGAIN;
    return is_kind(handle, KIND_TIMER) && has_passed(object->timer.next) ? 0 : -EAGAIN;
}

/* Joins the list and adds to the alarm. Look at the object again before blocking. */
long patina_enter(struct object *object, enum side side, struct waiter *self, struct alarm *alarm);

/* Follow it with unlock_and_pass_on. */
void patina_leave(struct object *object, struct waiter *self);

/* Returns 0 with the lock once the object is ready; or an error, without it. */
long patina_await(struct object *object, enum side side, uint64_t deadline);

/* So that each looks again at what it waits for. */
void patina_wake_all(struct object *object);

long patina_unlock_and_wake(struct object *object, long status);

/* Returns `status`. */
static inline long unlock_and_pass_on(struct object *object, long status)
{
    return object->waiters ? patina_unlock_and_wake(object, status) : unlock_with(object, status);
}
