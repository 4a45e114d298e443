/* The lock that guards all of net/ and the link's rings. */
#pragma once

#include <interfaces/sched.h>
#include <janus/lock.h>

extern struct janus_lock manager_mutex;

void manager_await_lock(void);

static inline void manager_lock(void)
{
    if (!janus_try_lock(&manager_mutex))
        manager_await_lock();
}

static inline void manager_unlock(void)
{
    janus_unlock(&manager_mutex);
}

/* Lets others have the lock for a moment. */
static inline void manager_pause(void)
{
    manager_unlock();
    manager_lock();
}

/* As sched_block, and lets go of the lock meanwhile. */
static inline long manager_block(uint64_t deadline)
{
    manager_unlock();
    long status = sched_block(deadline);
    manager_lock();
    return status;
}
