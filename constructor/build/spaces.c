#include "constructor/build/spaces.h"

#include "constructor/state/image.h"
#include "constructor/state/slots.h"
#include "constructor/state/try.h"
#include "kernel/abi/syscall.h"
#include "lib/trace/records.h"

static uint32_t parent_of(uint32_t space)
{
    return ((const struct plan_space *)image_at(plan->spaces))[space].parent;
}

/* The nodes that split spaces and a flat space's roots link to, so that they see later mappings
 * too. */
static long add_top_nodes(const struct component *component, uint64_t offset, uint64_t bytes)
{
    for (uint64_t end = offset + bytes; offset < end;
         offset = (offset | (ROOT_ENTRY_BYTES - 1)) + 1)
        TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, BOOT_SLOT_MEMORY, component->page_table,
                        component->base + offset, 3));
    return 0;
}

/* Without gates, every component has a page table of its own. */
static long place(struct component *component)
{
    static bool *JANUS_BY_COMPONENT(exists);
    uint32_t table = uses_gates() ? component->plan->space : component_id(component);

    component->page_table = SLOTS_PAGE_TABLES + table;
    if (!exists[table])
        TRY(kernel_call(SYS_PAGE_TABLE_CREATE, BOOT_SLOT_MEMORY, component->page_table,
                        uses_gates() && component_has(component, PLAN_IS_SCANNED),
                        component_has(component, PLAN_IS_FLAT) ? component->plan->key : 0));
    exists[table] = true;
    TRY(add_top_nodes(component, 0, 1));
#ifdef JANUS_TRACE
    TRY(add_top_nodes(component, TRACE_AREA, 1));
#endif
    if (!component_has(component, PLAN_SERVES))
        return 0;
    /* A server runs on its callers' page tables, which must see all that it will ever map. */
    TRY(add_top_nodes(component, STACK_AREA, (uint64_t)janus_self.ids.threads * STACK_STRIDE));
    return add_top_nodes(component, REGION_AREA, (uint64_t)janus_self.ids.regions * REGION_STRIDE);
}

static long split(uint32_t space, uint32_t parent)
{
    for (uint32_t key = FIRST_COMPONENT_KEY; key < KEY_COUNT; key++) {
        long status = kernel_call(SYS_PAGE_TABLE_LINK, SLOTS_PAGE_TABLES + space,
                                  SLOTS_PAGE_TABLES + parent, key);

        if (status != KERNEL_NOT_MAPPED)
            TRY(status);
    }
    return 0;
}

long spaces_build(void)
{
    FOR_EACH_COMPONENT (component, SCHEDULER_ID)
        TRY(place(component));
    for (uint32_t space = 0; uses_gates() && space < plan->space_count; space++) {
        if (parent_of(space) != NO_PARENT)
            TRY(split(space, parent_of(space)));
    }
    return 0;
}

bool spaces_contain(const struct component *component, const struct component *other)
{
    uint32_t space = component->plan->space;

    while (space != NO_PARENT && space != other->plan->space)
        space = parent_of(space);
    return space != NO_PARENT;
}

const struct component *spaces_owner(const struct component *component, uint64_t address)
{
    const uint32_t(*owners)[KEY_COUNT] = image_at(plan->key_owners);
    const uint64_t key = address >> KEY_SHIFT;

    for (uint32_t space = component->plan->space; key < KEY_COUNT && space != NO_PARENT;
         space = parent_of(space)) {
        if (owners[space][key])
            return &components[owners[space][key]];
    }
    return NULL;
}
