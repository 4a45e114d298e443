#include "constructor/build/files.h"

#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"
#include "kernel/abi/flat.h"

/* A program that cannot open a file pays nothing for them, and a flat one has them from boot. */
static bool loads_files(const struct component *component)
{
    return component_id(component) > SCHEDULER_ID && !component_has(component, PLAN_IS_FLAT) &&
           program_slot(component->program, component->template->files_link);
}

static uint64_t nodes_above(uint64_t entries)
{
    return (entries + PAGES_PER_NODE - 1) / PAGES_PER_NODE;
}

uint64_t files_node_pages(const struct component *component)
{
    const uint64_t leaves =
        loads_files(component) ? nodes_above(component->template->file_pages) : 0;

    return leaves + nodes_above(leaves);
}

static uint64_t area_of(const struct component *component)
{
    return component_has(component, PLAN_IS_FLAT) ? FLAT_FILE_AREA : FILE_AREA;
}

static long map_extents(const struct component *component, const struct component *payer)
{
    const struct plan_extent *extents = image_at(component->template->extents);
    struct pages pages = {component, area_of(component), 0};

    for (uint32_t i = 0; i < component->template->extent_count; i++) {
        pages.offset += pages.count * PAGE_BYTES;
        pages.count = extents[i].pages;
        TRY(memory_share(pages, &components[CONSTRUCTOR_ID],
                         own_offset(image_at(extents[i].offset)), 0, payer));
    }
    return 0;
}

long files_reserve(const struct component *component)
{
    const struct component *first = &components[component->template->first_place];

    if (!component_has(component, PLAN_IS_FLAT))
        return 0;
    if (component != first)
        return kernel_call(SYS_PAGE_TABLE_LINK, component->page_table, first->page_table,
                           component->plan->key);
    TRY(kernel_call(SYS_PAGE_TABLE_EXTEND, BOOT_SLOT_MEMORY, component->page_table,
                    component->base + FLAT_FILE_AREA, 3));
    return map_extents(component, NULL);
}

long files_load(const struct component *component)
{
    return loads_files(component) ? map_extents(component, component) : 0;
}

long serve_system_mounts(uint64_t *address)
{
    *address = calling_component()->base + area_of(calling_component());
    return 0;
}
