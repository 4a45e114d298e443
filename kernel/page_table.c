/* The key of a page follows from its address, so no mapping can carry another component's. */
#include "kernel/page_table.h"

#include "kernel/cores.h"
#include "kernel/machine.h"
#include "kernel/syscall.h"
#include "kernel/system_domain.h"
#include "kernel/x86/tlb.h"

uint64_t page_table_make(struct memory *memory, bool with_gates)
{
    uint64_t page_table = paging_make_root(memory);

    system_domain_link(page_table, with_gates);
    return page_table;
}

uint64_t page_table_attributes(uint64_t address, unsigned flags)
{
    return PAGE_PRESENT | PAGE_USER | paging_key(address >> KEY_SHIFT) |
           (flags & MAP_WRITABLE ? PAGE_WRITABLE : 0) |
           (flags & MAP_EXECUTABLE ? 0 : PAGE_NO_EXECUTE);
}

long sys_page_table_create(const struct request *request)
{
    bool with_gates = request->arguments[2];
    struct retype retype;
    long error = retype_check(request, 1, &retype);

    if (error)
        return error;
    if (with_gates && !machine_has(MACHINE_USES_GATES))
        return KERNEL_BAD_ARGUMENT;
    *retype.to = (struct capability){.type = CAPABILITY_PAGE_TABLE,
                                     .page_table = page_table_make(retype.memory, with_gates)};
    return 0;
}

long sys_page_table_extend(const struct request *request)
{
    struct capability *memory = request_capability(request, 0, CAPABILITY_MEMORY);
    struct capability *table = request_capability(request, 1, CAPABILITY_PAGE_TABLE);
    uint64_t address = request->arguments[2];
    uint64_t level = request->arguments[3];

    if (!memory || !table)
        return KERNEL_BAD_CAPABILITY;
    if (!is_component_address(address) || level < 1 || level >= ROOT_LEVEL)
        return KERNEL_BAD_ARGUMENT;
    if (paging_missing_nodes(table->page_table, address, level) >
        memory_free_pages(&memory->memory))
        return KERNEL_OUT_OF_MEMORY;
    paging_entry(table->page_table, address, level, &memory->memory);
    return 0;
}

/* The entry for the first page that a map request names, or 0 if the caller may not map them. */
static uint64_t first_entry(const struct request *request, uint64_t pages)
{
    struct capability *memory = request_capability(request, 2, CAPABILITY_MEMORY);
    uint64_t frame = request->arguments[3];
    unsigned flags = request->arguments[5];
    uint64_t attributes = page_table_attributes(request->arguments[1], flags);

    if (memory && frame <= memory->memory.frames && pages <= memory->memory.frames - frame)
        return memory_address(&memory->memory, frame) | attributes;
    if (request_capability(request, 2, CAPABILITY_DEVICE_MEMORY) && !(flags & MAP_EXECUTABLE) &&
        machine_is_device_memory(frame, pages))
        return frame * PAGE_BYTES | attributes |
               (flags & MAP_COMBINING ? PAGE_COMBINING : PAGE_UNCACHED);
    return 0;
}

long sys_page_table_map(const struct request *request)
{
    struct capability *table = request_capability(request, 0, CAPABILITY_PAGE_TABLE);
    uint64_t address = request->arguments[1];
    uint64_t pages = request->arguments[4];
    unsigned flags = request->arguments[5];

    if (!table)
        return KERNEL_BAD_CAPABILITY;
    if (!is_component_address(address) || address % PAGE_BYTES ||
        pages > NODE_ENTRIES - paging_index(address, 1) ||
        (flags & MAP_WRITABLE && flags & MAP_EXECUTABLE))
        return KERNEL_BAD_ARGUMENT;
    uint64_t entry = first_entry(request, pages);
    if (!entry)
        return KERNEL_BAD_CAPABILITY;
    uint64_t *entries = paging_entry(table->page_table, address, 1, NULL);
    if (!entries)
        return KERNEL_NOT_MAPPED;
    for (uint64_t i = 0; i < pages; i++) {
        if (entries[i] && !(flags & MAP_REPLACE))
            return KERNEL_IN_USE;
    }

    for (uint64_t i = 0; i < pages; i++) {
        entries[i] = entry + i * PAGE_BYTES;
        if (flags & MAP_REPLACE)
            tlb_forget(&request->core->cpu, address + i * PAGE_BYTES);
    }
    return 0;
}

long sys_page_table_link(const struct request *request)
{
    struct capability *child = request_capability(request, 0, CAPABILITY_PAGE_TABLE);
    struct capability *parent = request_capability(request, 1, CAPABILITY_PAGE_TABLE);
    uint64_t key = request->arguments[2];

    if (!child || !parent)
        return KERNEL_BAD_CAPABILITY;
    if (!is_component_key(key))
        return KERNEL_BAD_ARGUMENT;
    const uint64_t *shared = paging_key_entries(parent->page_table, key);
    uint64_t *entries = paging_key_entries(child->page_table, key);
    if (!shared[0])
        return KERNEL_NOT_MAPPED;
    for (uint64_t i = 0; i < KEY_BYTES / ROOT_ENTRY_BYTES; i++) {
        if (entries[i])
            return KERNEL_IN_USE;
    }
    __builtin_memcpy(entries, shared, KEY_BYTES / ROOT_ENTRY_BYTES * sizeof *entries);
    return 0;
}

long sys_page_table_unlink(const struct request *request)
{
    struct capability *table = request_capability(request, 0, CAPABILITY_PAGE_TABLE);
    uint64_t address = request->arguments[1];
    uint64_t level = request->arguments[2];
    uint64_t count = request->arguments[3];

    if (!table)
        return KERNEL_BAD_CAPABILITY;
    if (!is_component_address(address) || level < 1 || level >= ROOT_LEVEL ||
        count > NODE_ENTRIES - paging_index(address, level))
        return KERNEL_BAD_ARGUMENT;
    uint64_t *entries = paging_entry(table->page_table, address, level, NULL);
    if (!entries)
        return KERNEL_NOT_MAPPED;

    for (uint64_t i = 0; i < count; i++)
        entries[i] = 0;
    tlb_flush(&request->core->cpu);
    cores_settle(request->core);
    return 0;
}

/* For a request that starts "page table, address": the RAM there, if its entry has these bits. */
static long find_ram(const struct request *request, uint64_t alignment, uint64_t bits, void **ram)
{
    struct capability *table = request_capability(request, 0, CAPABILITY_PAGE_TABLE);
    uint64_t address = request->arguments[1];

    if (!table)
        return KERNEL_BAD_CAPABILITY;
    if (!is_component_address(address) || address % alignment)
        return KERNEL_BAD_ARGUMENT;
    const uint64_t *entry = paging_entry(table->page_table, address, 1, NULL);
    if (!entry || !(*entry & bits) || *entry & PAGE_UNCACHED)
        return KERNEL_NOT_MAPPED;
    *ram = physical_to_kernel((*entry & PAGE_ADDRESS) + address % PAGE_BYTES);
    return 0;
}

long sys_page_table_read(const struct request *request)
{
    void *word = NULL;
    long error = find_ram(request, sizeof(uint32_t), PAGE_PRESENT, &word);

    return error ? error : *(uint32_t *)word;
}

long sys_page_table_wipe(const struct request *request)
{
    void *page = NULL;
    long error = find_ram(request, PAGE_BYTES, PAGE_WRITABLE, &page);

    if (!error)
        zero_pages(page, 1);
    return error;
}
