#include "constructor/memory/pool.h"

#include "constructor/state/try.h"
#include "kernel/abi/syscall.h"

long pool_create(struct component *component, uint64_t adjacent_pages)
{
    component->pool_quota = component->adjacent_pages = adjacent_pages;
    return kernel_call(SYS_MEMORY_CREATE, BOOT_SLOT_MEMORY, pool_slot(component), adjacent_pages);
}

long pool_open(const struct component *component, uint64_t pages)
{
    const uint64_t free = pool_free_pages(component);

    return pages > free ? pool_grow(component, pages - free) : 0;
}

void pool_close(const struct component *component)
{
    pool_shrink(component, pool_free_pages(component) - component->adjacent_pages);
}

long pool_grow(const struct component *component, uint64_t pages)
{
    TRY(kernel_call(SYS_MEMORY_GIVE, BOOT_SLOT_MEMORY, pool_slot(component), pages));
    components[component_id(component)].pool_quota += pages;
    return 0;
}

long pool_shrink(const struct component *component, uint64_t pages)
{
    TRY(kernel_call(SYS_MEMORY_GIVE, pool_slot(component), BOOT_SLOT_MEMORY, pages));
    components[component_id(component)].pool_quota -= pages;
    return 0;
}

uint64_t pool_free_pages(const struct component *component)
{
    return kernel_call(SYS_MEMORY_FREE, pool_slot(component));
}

uint64_t pool_unused_pages(const struct component *component)
{
    /* Until it has set any aside, the kernel does not know its pool. */
    if (!component->instance.has_set_aside)
        return pool_free_pages(component);
    return kernel_call(SYS_FLAT_FREE, component->page_table);
}

uint64_t free_memory_pages(void)
{
    return kernel_call(SYS_MEMORY_FREE, BOOT_SLOT_MEMORY);
}
