/* A timer is only its next expiry, which its waiters give the scheduler as their deadline. */
#include "wait.h"

long patina_sleep_until(uint64_t time)
{
    while (!has_passed(time)) {
        if (sched_block(time) == -EINTR)
            return -EINTR;
    }
    return 0;
}

patina_handle patina_timer_create(void)
{
    struct object *object = patina_allocate();

    if (!object)
        return -EMFILE;
    object->timer.next = JANUS_FOREVER;
    object->timer.period = 0;
    return patina_open(object, KIND_TIMER);
}

long patina_timer_set(patina_handle timer, uint64_t first, uint64_t period)
{
    struct object *object = lock_object(timer, KIND_TIMER);

    if (!object)
        return -EBADF;
    object->timer.next = first;
    object->timer.period = period;
    patina_wake_all(object);
    return unlock_with(object, 0);
}

/* Expiries stay on the grid that was set, however late they are collected. */
static long collect(struct object *object)
{
    uint64_t next = object->timer.next, period = object->timer.period;
    uint64_t now = janus_now();
    uint64_t missed = period && now > next ? (now - next) / period : 0;

    if (!period || __builtin_add_overflow(next + missed * period, period, &object->timer.next))
        object->timer.next = JANUS_FOREVER;
    return (long)missed + 1;
}

long patina_timer_wait(patina_handle timer, uint64_t deadline)
{
    struct object *object = lock_object(timer, KIND_TIMER);

    if (!object)
        return -EBADF;
    long status =
        has_passed(object->timer.next) ? 0 : await(object, KIND_TIMER, RECEIVER, deadline);
    return status < 0 ? status : unlock_with(object, collect(object));
}
