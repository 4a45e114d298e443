#include "constructor/state/component.h"

#include <interfaces/system.h>

struct component *JANUS_BY_COMPONENT(components);

struct component *lock_for_caller(void)
{
    struct component *caller = calling_component();

    lock_for_request();
    if (component_is_built(caller) && caller->instance.identity == janus_caller())
        return caller;
    unlock_with(0);
    return NULL;
}

struct component *lock_pool_of_caller(void)
{
    struct component *caller = lock_for_caller();

    if (caller)
        job_lock(&caller->pool_lock);
    return caller;
}

long unlock_pool_with(long status)
{
    janus_unlock(&calling_component()->pool_lock);
    return unlock_with(status);
}

long serve_system_identity(uint64_t *identity)
{
    *identity = janus_caller();
    return 0;
}
