#include "constructor/build/flat.h"

#include <errno.h>
#include <interfaces/system.h>

#include "constructor/state/slots.h"
#include "kernel/abi/syscall.h"

/* Fails only while the component is paging, on another core. */
static long set_aside(const struct component *component, uint64_t pages)
{
    return kernel_call(SYS_FLAT_SET_ASIDE, component->page_table, pool_slot(component), pages);
}

void flat_unload(const struct component *component)
{
    if (!component_has(component, PLAN_IS_FLAT))
        return;
    for (long status; (status = kernel_call(SYS_FLAT_CLEAR, component->page_table)); lock_pause()) {
        if (status < 0)
            janus_abort();
    }
    set_aside(component, 0);
}

long serve_system_set_aside(uint64_t pages)
{
    if (!component_has(calling_component(), PLAN_IS_FLAT))
        return -EPERM;
    struct component *caller = lock_pool_of_caller();
    if (!caller)
        return -ESRCH;
    const long free = set_aside(caller, pages);

    caller->instance.has_set_aside |= free >= 0;
    return unlock_pool_with(free < 0 ? -EAGAIN : free);
}
