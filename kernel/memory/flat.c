/*
 * A pager names addresses and never frames. It acts only on the flat space that is calling it, with
 * that space's own memory, and takes no lock but that space's.
 */
#include "kernel/memory/flat.h"

#include "kernel/memory/mapping.h"
#include "kernel/memory/system_domain.h"
#include "kernel/syscall.h"

uint64_t flat_make(struct memory *memory, uint32_t key)
{
    const uint64_t page_table = paging_make_root(memory);
    struct flat *flat = memory_take_object(memory, 1);

    flat->key = key;
    paging_root(page_table)[ROOT_FLAT_ENTRY] = kernel_to_physical(flat);
    system_domain_link(page_table, false, flat_scb_offset(key));
    return page_table;
}

/* Under the public key, as on Linux. No other component's pages are in this space. */
static uint64_t attributes_for(uint64_t access)
{
    return PAGE_USER | (access & FLAT_READ ? PAGE_PRESENT : 0) |
           (access & FLAT_WRITE ? PAGE_WRITABLE : 0) |
           (access & FLAT_EXECUTE ? 0 : PAGE_NO_EXECUTE);
}

/* The page table that the request's first argument stands for, or 0. */
static uint64_t requested_space(const struct request *request)
{
    const struct capability *table = request_capability(request, 0, CAPABILITY_PAGE_TABLE);
    const struct thread *thread = request->core->thread;

    if (table)
        return table->page_table;
    /* Only a call through the kernel can have come from a flat space. */
    if (!request_capability(request, 0, CAPABILITY_PAGER) || !thread->floor ||
        request->core->depth != thread->floor)
        return 0;
    return thread->calls[thread->floor].page_table;
}

/* For a request that starts "space, start, end". Unless it fails, the space is then locked. */
static long lock_span(const struct request *request, struct span *span)
{
    const uint64_t page_table = requested_space(request);
    struct flat *flat = page_table ? flat_of(page_table) : NULL;
    const uint64_t start = request->arguments[1];
    const uint64_t end = request->arguments[2];

    if (!flat)
        return KERNEL_BAD_CAPABILITY;
    if (!flat_holds(key_base(flat->key), start, end))
        return KERNEL_BAD_ARGUMENT;
    *span = (struct span){page_table, start, (end - start) / PAGE_BYTES};
    return atomic_flag_test_and_set(&flat->is_locked) ? KERNEL_BUSY : 0;
}

static long unlock_span(const struct span *span, long result)
{
    atomic_flag_clear(&flat_of(span->page_table)->is_locked);
    return result;
}

static long fill_page(struct core *core, struct span span, uint64_t access)
{
    const uint64_t *entry = paging_entry(span.page_table, span.address, 1, NULL);
    const uint64_t old = entry ? *entry : 0;
    const struct source source = {old ? SOURCE_COPY : SOURCE_ZEROS, span.page_table, span.address,
                                  attributes_for(access), MAP_REPLACE};

    if (old && !(old & PAGE_IS_BORROWED))
        return KERNEL_IN_USE;
    span.pages = 1;
    return mapping_add(core, span, &flat_of(span.page_table)->memory, &source);
}

static long borrow_pages(struct core *core, struct span span, uint64_t access, uint64_t file)
{
    struct flat *flat = flat_of(span.page_table);
    const uint64_t *entries = paging_entry(span.page_table, span.address, 1, NULL);
    const uint64_t in_node = NODE_ENTRIES - paging_index(span.address, 1);
    const uint64_t most = smaller(span.pages, smaller(MAX_PAGES_PER_CALL, in_node));
    const struct source source = {SOURCE_SHARE, span.page_table, file,
                                  attributes_for(access) | PAGE_IS_BORROWED, 0};

    /* Only there does the constructor leave the mappings alone while the component runs. */
    if (file - key_base(flat->key) - FILE_AREA >= FILE_AREA_END - FILE_AREA || file % PAGE_BYTES)
        return KERNEL_BAD_ARGUMENT;
    for (span.pages = 1; span.pages < most && !(entries && entries[span.pages]);)
        span.pages++;
    return mapping_add(core, span, &flat->memory, &source);
}

static long move_pages(struct core *core, struct span span, uint64_t to)
{
    struct flat *flat = flat_of(span.page_table);
    const struct span target = {span.page_table, to, span.pages};
    const struct source source = {SOURCE_SHARE, span.page_table, span.address, attributes_for(0),
                                  MAP_SAME_ACCESS};

    if (!flat_holds(key_base(flat->key), to, to + span.pages * PAGE_BYTES))
        return KERNEL_BAD_ARGUMENT;
    const long pages = mapping_add(core, target, &flat->memory, &source);
    if (pages < 0)
        return pages;
    span.pages = pages;
    mapping_remove(core, span);
    return pages;
}

long sys_flat_fill(const struct request *request)
{
    struct span span;
    const long error = lock_span(request, &span);

    if (error)
        return error;
    return unlock_span(&span, fill_page(request->core, span, request->arguments[3]));
}

long sys_flat_borrow(const struct request *request)
{
    struct span span;
    const long error = lock_span(request, &span);

    if (error)
        return error;
    return unlock_span(
        &span, borrow_pages(request->core, span, request->arguments[3], request->arguments[4]));
}

long sys_flat_protect(const struct request *request)
{
    struct span span;
    const long error = lock_span(request, &span);

    if (error)
        return error;
    return unlock_span(&span,
                       mapping_protect(request->core, span, attributes_for(request->arguments[3])));
}

long sys_flat_unmap(const struct request *request)
{
    struct span span;
    const long error = lock_span(request, &span);

    if (error)
        return error;
    return unlock_span(&span, mapping_remove(request->core, span));
}

long sys_flat_move(const struct request *request)
{
    struct span span;
    const long error = lock_span(request, &span);

    if (error)
        return error;
    return unlock_span(&span, move_pages(request->core, span, request->arguments[3]));
}

long sys_flat_set_aside(const struct request *request)
{
    const struct capability *table = request_capability(request, 0, CAPABILITY_PAGE_TABLE);
    struct capability *pool = request_capability(request, 1, CAPABILITY_MEMORY);
    struct flat *flat = table ? flat_of(table->page_table) : NULL;

    if (!flat || !pool)
        return KERNEL_BAD_CAPABILITY;
    if (atomic_flag_test_and_set(&flat->is_locked))
        return KERNEL_BUSY;
    const uint64_t before = memory_free_pages(&flat->memory);
    const uint64_t after =
        smaller(request->arguments[2], before + memory_spare_pages(&pool->memory));

    flat->memory.quota += after - before;
    pool->memory.quota -= after - before;
    atomic_flag_clear(&flat->is_locked);
    return (long)after;
}
