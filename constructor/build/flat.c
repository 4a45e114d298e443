#include "constructor/build/flat.h"

#include <errno.h>
#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/state/image.h"
#include "kernel/abi/flat.h"

long flat_load(const struct component *component)
{
    if (!component_has(component, PLAN_IS_PAGER))
        return 0;
    return kernel_call(SYS_CAPABILITY_COPY, BOOT_SLOT_PAGER, table_slot(component), SLOT_PAGER);
}

/* Fails only while a pager is at work in the space, on another core. */
static long set_aside(const struct component *component, uint64_t pages)
{
    return kernel_call(SYS_FLAT_SET_ASIDE, component->page_table, pool_slot(component), pages);
}

static void unmap(const struct component *component, uint64_t start, uint64_t end)
{
    while (start < end) {
        lock_pause();
        const long pages = kernel_call(SYS_FLAT_UNMAP, component->page_table, start, end);

        if (pages < 0)
            janus_abort();
        start += pages * PAGE_BYTES;
    }
}

void flat_unload(const struct component *component)
{
    if (!component_has(component, PLAN_IS_FLAT))
        return;
    unmap(component, FLAT_START, component->base);
    unmap(component, component->base + key_base(1), FLAT_END);
    set_aside(component, 0);
}

long serve_system_set_aside(uint64_t pages)
{
    if (!component_has(calling_component(), PLAN_IS_FLAT))
        return -EPERM;
    const struct component *caller = lock_pool_of_caller();
    if (!caller)
        return -ESRCH;
    const long free = set_aside(caller, pages);
    return unlock_pool_with(free < 0 ? -EAGAIN : free);
}
