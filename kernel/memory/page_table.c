/* The key of a page follows from its address, so no mapping can carry another component's. */
#include "kernel/memory/page_table.h"

#include "kernel/abi/layout.h"
#include "kernel/machine.h"
#include "kernel/memory/flat.h"
#include "kernel/memory/mapping.h"
#include "kernel/memory/system_domain.h"
#include "kernel/syscall.h"

uint64_t page_table_make(struct memory *memory, bool with_gates)
{
    uint64_t page_table = paging_make_root(memory);

    system_domain_link(page_table, with_gates, 0);
    return page_table;
}

uint64_t page_table_attributes(uint64_t address, unsigned flags)
{
    return PAGE_USER | paging_key(address >> KEY_SHIFT) |
           (flags & MAP_NO_ACCESS ? 0 : PAGE_PRESENT) | (flags & MAP_WRITABLE ? PAGE_WRITABLE : 0) |
           (flags & MAP_EXECUTABLE ? 0 : PAGE_NO_EXECUTE);
}

long sys_page_table_create(const struct request *request)
{
    bool with_gates = request->arguments[2];
    uint64_t flat_key = request->arguments[3];
    struct retype retype;
    long error = retype_check(request, flat_key ? FLAT_PAGES : 1, &retype);

    if (error)
        return error;
    if (with_gates && !machine_has(MACHINE_USES_GATES))
        return KERNEL_BAD_ARGUMENT;
    if (flat_key && (with_gates || !is_component_key(flat_key)))
        return KERNEL_BAD_ARGUMENT;
    uint64_t page_table =
        flat_key ? flat_make(retype.memory, flat_key) : page_table_make(retype.memory, with_gates);

    *retype.to = (struct capability){.type = CAPABILITY_PAGE_TABLE, .page_table = page_table};
    return 0;
}

/* The rest of a flat space changes without the kernel's lock. */
static bool is_native_address(const struct capability *table, uint64_t address)
{
    return is_component_address(address) && flat_admits(table->page_table, address >> KEY_SHIFT);
}

long sys_page_table_extend(const struct request *request)
{
    struct capability *table = request_capability(request, 1, CAPABILITY_PAGE_TABLE);
    uint64_t address = request->arguments[2];
    uint64_t level = request->arguments[3];

    if (!table)
        return KERNEL_BAD_CAPABILITY;
    if (!is_native_address(table, address) || level < 1 || level >= ROOT_LEVEL)
        return KERNEL_BAD_ARGUMENT;
    return mapping_extend(table->page_table, address, level, &request->subject->memory);
}

/* Flat spaces share only their file area. */
long sys_page_table_link(const struct request *request)
{
    const uint64_t child = request->subject->page_table, key = request->arguments[2];
    struct capability *parent = request_capability(request, 1, CAPABILITY_PAGE_TABLE);

    if (!parent)
        return KERNEL_BAD_CAPABILITY;
    if (!is_component_key(key) || !flat_of(child) != !flat_of(parent->page_table) ||
        !flat_admits(child, key) || !flat_admits(parent->page_table, key))
        return KERNEL_BAD_ARGUMENT;
    const uint64_t first = flat_of(child) ? FLAT_FILE_AREA / ROOT_ENTRY_BYTES : 0;
    const uint64_t count = flat_of(child) ? 1 : KEY_BYTES / ROOT_ENTRY_BYTES;
    uint64_t *shared = paging_key_entries(parent->page_table, key) + first;
    uint64_t *entries = paging_key_entries(child, key) + first;
    if (!shared[0])
        return KERNEL_NOT_MAPPED;
    for (uint64_t i = 0; i < count; i++) {
        if (entries[i])
            return KERNEL_IN_USE;
    }
    for (uint64_t i = 0; i < count; i++) {
        if (shared[i])
            shared[i] |= NODE_IS_LASTING | NODE_IS_SHARED;
        entries[i] = shared[i];
    }
    return 0;
}

static bool is_within_one_key(const struct capability *table, uint64_t address, uint64_t pages)
{
    return is_native_address(table, address) && pages &&
           pages <= (KEY_BYTES - address % key_base(1)) / PAGE_BYTES;
}

/* For a request that starts "page table, address | flags, pages". Returns the flags. */
static long find_span(const struct request *request, struct span *span)
{
    struct capability *table = request->subject;
    const uint64_t flags = request->arguments[1] % PAGE_BYTES;

    *span = (struct span){table->page_table, request->arguments[1] - flags, request->arguments[2]};
    if (!is_within_one_key(table, span->address, span->pages) ||
        (flags & MAP_WRITABLE && flags & MAP_EXECUTABLE))
        return KERNEL_BAD_ARGUMENT;
    return (long)flags;
}

static long find_source(const struct request *request, uint64_t pages, struct source *source)
{
    struct capability *table = request_capability(request, 4, CAPABILITY_PAGE_TABLE);

    if (source->kind == SOURCE_ZEROS)
        return 0;
    if (source->address % PAGE_BYTES)
        return KERNEL_BAD_ARGUMENT;
    if (source->kind == SOURCE_DEVICE) {
        source->attributes |= source->flags & MAP_COMBINING ? PAGE_COMBINING : PAGE_UNCACHED;
        return request_capability(request, 4, CAPABILITY_DEVICE_MEMORY) &&
                       machine_is_device_memory(source->address / PAGE_BYTES, pages)
                   ? 0
                   : KERNEL_BAD_CAPABILITY;
    }
    if (!table)
        return KERNEL_BAD_CAPABILITY;
    source->page_table = table->page_table;
    return is_within_one_key(table, source->address, pages) ? 0 : KERNEL_BAD_ARGUMENT;
}

long sys_page_table_map(const struct request *request)
{
    struct capability *memory = request_capability(request, 3, CAPABILITY_MEMORY);
    struct span span;
    const long flags = memory ? find_span(request, &span) : KERNEL_BAD_CAPABILITY;

    if (flags < 0)
        return flags;
    struct source source = {.kind = (flags & MAP_SOURCE) / MAP_COPY,
                            .address = request->arguments[5],
                            .attributes = page_table_attributes(span.address, flags),
                            .flags = flags};
    const long error = find_source(request, span.pages, &source);

    return error ? error : mapping_add(request->core, span, &memory->memory, &source);
}

long sys_page_table_change(const struct request *request)
{
    struct span span;
    const long flags = find_span(request, &span);

    if (flags < 0)
        return flags;
    if (request->number == SYS_PAGE_TABLE_UNMAP)
        return mapping_remove(request->core, span);
    return mapping_protect(request->core, span, page_table_attributes(span.address, flags),
                           PAGE_ACCESS);
}

long page_table_find_ram(const struct request *request, int argument, uint64_t bits)
{
    struct capability *table = request_capability(request, argument, CAPABILITY_PAGE_TABLE);
    const uint64_t address = request->arguments[argument + 1];

    if (!table)
        return KERNEL_BAD_CAPABILITY;
    if (!is_native_address(table, address))
        return KERNEL_BAD_ARGUMENT;
    const uint64_t physical = paging_find_ram(table->page_table, address, bits);
    return physical ? (long)physical : KERNEL_NOT_MAPPED;
}

long sys_page_table_address(const struct request *request)
{
    /* This marks a writable frame as accessed: whoever learns its address may write it by DMA. */
    page_table_find_ram(request, 0, PAGE_PRESENT | PAGE_WRITABLE);
    return page_table_find_ram(request, 0, PAGE_PRESENT);
}

long sys_page_table_copy(const struct request *request)
{
    const long from = page_table_find_ram(request, 2, PAGE_PRESENT);
    const long to = from < 0 ? from : page_table_find_ram(request, 0, PAGE_PRESENT | PAGE_WRITABLE);

    if (to < 0)
        return to;
    const uint64_t bytes = smaller(request->arguments[4], smaller(PAGE_BYTES - to % PAGE_BYTES,
                                                                  PAGE_BYTES - from % PAGE_BYTES));

    copy_bytes(physical_to_kernel(to), physical_to_kernel(from), bytes);
    return (long)bytes;
}

long sys_page_table_wipe(const struct request *request)
{
    const long page = page_table_find_ram(request, 0, PAGE_PRESENT | PAGE_WRITABLE);

    if (page < 0)
        return page;
    zero_pages(physical_to_kernel(page & PAGE_ADDRESS), 1);
    return 0;
}
