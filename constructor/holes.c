/* A component's C library does not know where its stacks, regions, files and devices end. */
#include <errno.h>
#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/platform/device/device.h"

long serve_system_is_mapped(uint64_t address, uint64_t pages)
{
    const struct component *caller = lock_pool_of_caller();

    if (!caller)
        return -ESRCH;
    for (; pages; pages--, address += PAGE_BYTES) {
        lock_pause();
        if (!component_spans(caller, address, 1) ||
            (memory_physical_address(caller, address - caller->base) < 0 &&
             !device_has_registers_in(caller, address)))
            break;
    }
    return unlock_pool_with(!pages);
}
