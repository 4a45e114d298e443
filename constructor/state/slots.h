/* Where the constructor keeps the capabilities that it makes. */
#pragma once

#include "constructor/state/component.h"

enum {
    MAX_FREE_RANGES = MAX_BOOT_MEMORIES + MAX_COMPONENTS,
};

enum {
    SLOT_SPARE = BOOT_SLOT_FREE, /* an endpoint on its way elsewhere */
    SLOT_NODE_MEMORY,
    SLOTS_FREE_RANGES,
    SLOTS_PAGE_TABLES = SLOTS_FREE_RANGES + MAX_FREE_RANGES,
    SLOTS_POOLS = SLOTS_PAGE_TABLES + MAX_COMPONENTS,
    SLOTS_CAPABILITY_TABLES = SLOTS_POOLS + MAX_COMPONENTS,
    SLOTS_COMPONENTS = SLOTS_CAPABILITY_TABLES + MAX_COMPONENTS,
    SLOTS_THREADS = SLOTS_COMPONENTS + MAX_COMPONENTS,
};

_Static_assert(SLOTS_THREADS + MAX_THREADS <= BOOT_SLOT_COUNT, "the kernel's table is big enough");

static inline uint32_t pool_slot(const struct component *component)
{
    return SLOTS_POOLS + component_id(component);
}

static inline uint32_t table_slot(const struct component *component)
{
    return SLOTS_CAPABILITY_TABLES + component_id(component);
}

static inline uint32_t component_slot(const struct component *component)
{
    return SLOTS_COMPONENTS + component_id(component);
}
