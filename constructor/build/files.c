#include "constructor/build/files.h"

#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

/* A program that cannot open a file pays nothing for them. */
static bool has_files(const struct component *component)
{
    if (component_id(component) <= SCHEDULER_ID)
        return false;
    return component_has(component, PLAN_IS_FLAT) ||
           program_slot(component->program, component->template->files_link);
}

static uint64_t nodes_above(uint64_t entries)
{
    return (entries + PAGES_PER_NODE - 1) / PAGES_PER_NODE;
}

uint64_t files_node_pages(const struct component *component)
{
    const uint64_t leaves = has_files(component) ? nodes_above(component->template->file_pages) : 0;

    return leaves + nodes_above(leaves);
}

long files_load(const struct component *component)
{
    const struct plan_extent *extents = image_at(component->template->extents);
    struct pages pages = {component, FILE_AREA, 0};

    if (!has_files(component))
        return 0;
    for (uint32_t i = 0; i < component->template->extent_count; i++) {
        pages.offset += pages.count * PAGE_BYTES;
        pages.count = extents[i].pages;
        TRY(memory_share(pages, &components[CONSTRUCTOR_ID],
                         own_offset(image_at(extents[i].offset)), 0, component));
    }
    return 0;
}

long serve_system_mounts(uint64_t *address)
{
    *address = calling_component()->base + FILE_AREA;
    return 0;
}
