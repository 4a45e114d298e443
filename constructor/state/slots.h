/* Where the constructor keeps the capabilities that it makes. */
#pragma once

#include "constructor/state/component.h"

enum {
    SLOT_SPARE = BOOT_SLOT_FREE, /* an endpoint on its way elsewhere */
    SLOTS_BY_ID = BOOT_SLOT_FREE + BOOT_SPARE_SLOTS,
};

/* From SLOTS_BY_ID on come rows with a slot for each component id, and then the threads' slots. */
enum slot_row {
    ROW_POOLS,
    ROW_PAGE_TABLES,
    ROW_CAPABILITY_TABLES,
    ROW_COMPONENTS,
    ROW_COUNT,
};

_Static_assert((int)ROW_COUNT <= BOOT_SLOTS_PER_COMPONENT, "the kernel's table is big enough");

#define SLOTS_OF(row) (SLOTS_BY_ID + janus_self.ids.components * (row))
#define SLOTS_POOLS SLOTS_OF(ROW_POOLS)
#define SLOTS_PAGE_TABLES SLOTS_OF(ROW_PAGE_TABLES)
#define SLOTS_CAPABILITY_TABLES SLOTS_OF(ROW_CAPABILITY_TABLES)
#define SLOTS_COMPONENTS SLOTS_OF(ROW_COMPONENTS)
#define SLOTS_THREADS SLOTS_OF(ROW_COUNT)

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
