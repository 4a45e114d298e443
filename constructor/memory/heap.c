/* A component's own calls on its memory. Its C library keeps the list of what it has mapped. */
#include <errno.h>
#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/memory/pool.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

static bool lies_between(struct pages pages, uint64_t start, uint64_t end)
{
    return pages.offset % PAGE_BYTES == 0 && pages.offset >= start && pages.offset <= end &&
           pages.count <= (end - pages.offset) / PAGE_BYTES;
}

static bool is_heap(struct pages pages)
{
    return lies_between(pages, HEAP_AREA, HEAP_AREA_END);
}

static bool is_data(struct pages pages)
{
    const struct program *program = &pages.component->program->shape;
    const uint64_t first = (uint64_t)program->text_pages + program->rodata_pages;

    return lies_between(pages, first * PAGE_BYTES,
                        (first + program->data_pages + program->bss_pages) * PAGE_BYTES);
}

/* Of the caller, whose pool is then locked. It has no component if the caller has stopped. */
static struct pages lock_pages(uint64_t address, uint64_t count)
{
    return (struct pages){lock_pool_of_caller(), address - calling_component()->base, count};
}

static long as_errno(long status)
{
    if (status == KERNEL_IN_USE)
        return -EEXIST;
    return status < 0 ? -ENOMEM : 0;
}

static long map(struct pages pages)
{
    if (!is_heap((struct pages){pages.component, pages.offset, 0}))
        return -EINVAL;
    if (!is_heap(pages) || pages.count > pool_free_pages(pages.component))
        return -ENOMEM;
    return as_errno(memory_map_zeros(pages, pages.component));
}

long serve_system_map(uint64_t address, uint64_t pages)
{
    const struct pages range = lock_pages(address, pages);

    return range.component ? unlock_pool_with(map(range)) : -ESRCH;
}

static long unmap(struct pages pages)
{
    if (!is_heap(pages))
        return -EINVAL;
    memory_unmap(pages);
    return 0;
}

long serve_system_unmap(uint64_t address, uint64_t pages)
{
    const struct pages range = lock_pages(address, pages);

    return range.component ? unlock_pool_with(unmap(range)) : -ESRCH;
}

static bool is_access(uint32_t access)
{
    return !access || access == SYSTEM_ACCESS_READ || access == SYSTEM_ACCESS_READ_AND_WRITE;
}

static unsigned flags_for(uint32_t access)
{
    return (access ? 0 : MAP_NO_ACCESS) |
           (access == SYSTEM_ACCESS_READ_AND_WRITE ? MAP_WRITABLE : 0);
}

/* Whether all can be read, and none is a page of the image, which others share. */
static bool are_own(struct pages pages)
{
    const struct payload *payload = image_at(0);
    const uint64_t image =
        memory_physical_address(&components[CONSTRUCTOR_ID], own_offset(payload));

    for (uint64_t i = 0; i < pages.count; i++) {
        lock_pause();
        const long frame = memory_physical_address(pages.component, pages.offset + i * PAGE_BYTES);

        if (frame < 0 || (frame - image) / PAGE_BYTES < payload->pages)
            return false;
    }
    return true;
}

static bool must_check(struct pages pages, uint32_t access)
{
    return access == SYSTEM_ACCESS_READ_AND_WRITE && pages.component->instance.has_image_in_heap;
}

static long protect(struct pages pages, uint32_t access)
{
    if (pages.offset % PAGE_BYTES || !is_access(access))
        return -EINVAL;
    if (!is_heap(pages) && !is_data(pages))
        return -EPERM;
    if (must_check(pages, access)) {
        /* The kernel names only the frames that can be read. */
        if (!are_own(pages))
            memory_protect(pages, 0);
        if (!are_own(pages))
            return -EACCES;
    }
    memory_protect(pages, flags_for(access));
    return 0;
}

long serve_system_protect(uint64_t address, uint64_t pages, uint32_t access)
{
    const struct pages range = lock_pages(address, pages);

    return range.component ? unlock_pool_with(protect(range, access)) : -ESRCH;
}

static bool overlap(struct pages a, struct pages b)
{
    return (a.offset < b.offset ? b.offset - a.offset : a.offset - b.offset) / PAGE_BYTES < a.count;
}

static long move(struct pages from, uint64_t offset)
{
    const struct component *owner = from.component;
    const struct pages to = {owner, offset, from.count};

    if (!is_heap(from) || !is_heap(to) || overlap(from, to))
        return -EINVAL;
    TRY(as_errno(memory_share(to, owner, from.offset, MAP_SAME_ACCESS, owner)));
    memory_unmap(from);
    return 0;
}

long serve_system_move(uint64_t address, uint64_t new_address, uint64_t pages)
{
    const struct pages range = lock_pages(address, pages);

    return range.component ? unlock_pool_with(move(range, new_address - range.component->base))
                           : -ESRCH;
}

static long alias(struct pages to, uint64_t source, uint32_t access)
{
    const struct component *owner = to.component;
    const struct pages from = {owner, source, to.count};
    const bool is_file = lies_between(from, FILE_AREA, FILE_AREA_END);

    if (!is_access(access) || !is_heap(to) || !(is_file || is_heap(from)) || overlap(from, to))
        return -EINVAL;
    components[component_id(owner)].instance.has_image_in_heap |= is_file;
    if (must_check(from, access) && !are_own(from))
        return -EACCES;
    return as_errno(memory_share(to, owner, source, flags_for(access) | MAP_REPLACE, owner));
}

long serve_system_alias(uint64_t address, uint64_t source, uint64_t pages, uint32_t access)
{
    const struct pages range = lock_pages(address, pages);

    return range.component ? unlock_pool_with(alias(range, source - range.component->base, access))
                           : -ESRCH;
}

long serve_system_memory(uint64_t *total, uint64_t *left)
{
    const struct component *caller = lock_for_caller();

    if (!caller)
        return -ESRCH;
    *total = (uint64_t)caller->template->memory_pages * PAGE_BYTES;
    *left = pool_unused_pages(caller) * PAGE_BYTES;
    return unlock_with(0);
}
