#include "constructor/spaces.h"

#include "constructor/image.h"
#include "constructor/memory.h"

/* Slots, by space. Without gates they stay 0: every component has a page table of its own. */
static uint32_t page_tables[MAX_COMPONENTS];

static uint32_t parent_of(uint32_t space)
{
    return ((const struct plan_space *)image_at(plan->spaces))[space].parent;
}

static long ensure_page_table(uint32_t *slot)
{
    if (*slot)
        return 0;
    *slot = slot_allocate();
    return kernel_call(SYS_PAGE_TABLE_CREATE, system_memory(1), *slot, uses_gates());
}

long spaces_place(struct component *component)
{
    uint32_t *slot = uses_gates() ? &page_tables[component->plan->space] : &component->page_table;
    long status = ensure_page_table(slot);

    component->page_table = *slot;
    /* The node that split spaces will link to, so that they see later mappings too. */
    return status < 0 ? status
                      : kernel_call(SYS_PAGE_TABLE_EXTEND, system_memory(1), component->page_table,
                                    component->base, 3);
}

long spaces_split(void)
{
    for (uint32_t space = 1; uses_gates() && space < plan->space_count; space++) {
        uint32_t parent = parent_of(space);
        long status = ensure_page_table(&page_tables[space]);

        for (uint32_t key = FIRST_COMPONENT_KEY; parent != NO_PARENT && key < KEY_COUNT; key++) {
            if (status >= 0 || status == KERNEL_NOT_MAPPED)
                status =
                    kernel_call(SYS_PAGE_TABLE_LINK, page_tables[space], page_tables[parent], key);
        }
        if (status < 0 && status != KERNEL_NOT_MAPPED)
            return status;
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
