#include "constructor/component.h"

struct component components[MAX_COMPONENTS];
struct lock constructor_lock;

struct component *lock_for_caller(void)
{
    struct component *caller = calling_component();

    lock_take(&constructor_lock);
    if (component_is_built(caller) && caller->instance.identity == janus_caller())
        return caller;
    lock_release(&constructor_lock);
    return NULL;
}
