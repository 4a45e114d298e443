#include "constructor/component.h"

#include <interfaces/system.h>

struct component components[MAX_COMPONENTS];
struct janus_lock constructor_lock;

struct component *lock_for_caller(void)
{
    struct component *caller = calling_component();

    janus_lock(&constructor_lock);
    if (component_is_built(caller) && caller->instance.identity == janus_caller())
        return caller;
    janus_unlock(&constructor_lock);
    return NULL;
}

long serve_system_identity(uint64_t *identity)
{
    *identity = janus_caller();
    return 0;
}
