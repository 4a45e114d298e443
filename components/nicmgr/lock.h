/* The lock that guards all of net/ and the link's rings. */
#pragma once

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
