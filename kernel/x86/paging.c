#include "kernel/x86/paging.h"

#include "kernel/machine.h"

#define KERNEL_PAGE (PAGE_PRESENT | PAGE_GLOBAL)
#define KERNEL_DATA_PAGE (KERNEL_PAGE | PAGE_WRITABLE | PAGE_NO_EXECUTE)

__attribute__((used)) uint64_t image_shift; /* start.asm sets it */
uint64_t kernel_page_table;

/* The boot page table holds it too. */
__attribute__((used, aligned(PAGE_BYTES))) uint64_t window_directory[NODE_ENTRIES];
static uint64_t window_used;

uint64_t *paging_entry(uint64_t page_table, uint64_t address, unsigned level, struct memory *memory)
{
    uint64_t *node = paging_root(page_table);

#pragma GCC unroll 3
    for (unsigned above = ROOT_LEVEL; above > level; above--) {
        uint64_t *entry = &node[paging_index(address, above)];
        /* Read once: an upcall walks without the lock, while another core may empty the entry. */
        uint64_t next = __atomic_load_n(entry, __ATOMIC_RELAXED);

        if (!next && !memory)
            return NULL;
        /* Only leaves restrict access. */
        if (!next)
            *entry = next = kernel_to_physical(memory_take_object(memory, 1)) | PAGE_PRESENT |
                            PAGE_WRITABLE | (is_user_address(address) ? PAGE_USER : 0);
        node = physical_to_kernel(next & PAGE_ADDRESS);
    }
    return &node[paging_index(address, level)];
}

uint64_t paging_find_ram(uint64_t page_table, uint64_t address, uint64_t bits)
{
    uint64_t *place = paging_entry(page_table, address, 1, NULL);
    uint64_t entry = place ? __atomic_load_n(place, __ATOMIC_RELAXED) : 0;

    while ((entry & (bits | PAGE_UNCACHED)) == bits) {
        if (!(bits & PAGE_WRITABLE) || entry & PAGE_ACCESSED ||
            __atomic_compare_exchange_n(place, &entry, entry | PAGE_ACCESSED, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
            return (entry & PAGE_ADDRESS) + address % PAGE_BYTES;
    }
    return 0;
}

void paging_map(uint64_t page_table, uint64_t address, uint64_t physical, uint64_t pages,
                uint64_t attributes, struct memory *memory)
{
    for (uint64_t offset = 0; offset < pages * PAGE_BYTES; offset += PAGE_BYTES)
        *paging_entry(page_table, address + offset, 1, memory) = (physical + offset) | attributes;
}

void paging_map_kernel(uint64_t address, uint64_t physical, uint64_t pages, uint64_t attributes,
                       struct memory *memory)
{
    paging_map(kernel_page_table, address, physical, pages, KERNEL_DATA_PAGE | attributes, memory);
}

uint64_t paging_make_root(struct memory *memory)
{
    static _Atomic uint64_t serial;
    uint64_t *root = memory_take_object(memory, 1);

    copy_bytes(root + NODE_ENTRIES / 2, paging_root(kernel_page_table) + NODE_ENTRIES / 2,
               PAGE_BYTES / 2);
    root[ROOT_SERIAL_ENTRY] = ++serial * PAGE_BYTES;
    return kernel_to_physical(root);
}

void *paging_window(uint64_t physical, uint64_t bytes)
{
    const uint64_t offset = physical % LARGE_PAGE_BYTES;
    const uint64_t count = (offset + bytes + LARGE_PAGE_BYTES - 1) / LARGE_PAGE_BYTES;
    /* The panic of a CPU without no-execute pages comes this way too. */
    const uint64_t entry = (physical - offset) | PAGE_PRESENT | PAGE_WRITABLE | PAGE_LARGE |
                           PAGE_UNCACHED |
                           (machine_has(MACHINE_HAS_NO_EXECUTE) ? PAGE_NO_EXECUTE : 0);

    if (physical / PAGE_BYTES + pages_for(bytes) >= machine.frame_limit)
        return NULL;
    /* Earlier entries serve where they match. New ones were not present, so no TLB holds them. */
    for (uint64_t first = 0; first + count <= NODE_ENTRIES; first++) {
        uint64_t i = 0;

        while (i < count && first + i < window_used &&
               paging_same_node(window_directory[first + i], entry + i * LARGE_PAGE_BYTES))
            i++;
        for (; i < count && first + i == window_used; i++)
            window_directory[window_used++] = entry + i * LARGE_PAGE_BYTES;
        if (i == count)
            return (void *)(WINDOW_AREA + first * LARGE_PAGE_BYTES + offset);
    }
    return NULL;
}

void paging_close_window(void)
{
    while (window_used)
        window_directory[--window_used] = 0;
    paging_load(kernel_page_table);
}

/* Only RAM: a cached mapping of a device's addresses could be read speculatively. */
static void map_ram(uint64_t start, uint64_t end, struct memory *memory)
{
    while (start < end) {
        bool is_large = start % LARGE_PAGE_BYTES == 0 && end - start >= LARGE_PAGE_BYTES;

        *paging_entry(kernel_page_table, DIRECT_MAP + start, is_large ? 2 : 1, memory) =
            start | KERNEL_DATA_PAGE | (is_large ? PAGE_LARGE : 0);
        start += is_large ? LARGE_PAGE_BYTES : PAGE_BYTES;
    }
}

static void map_image(const char *start, const char *end, uint64_t attributes,
                      struct memory *memory)
{
    paging_map(kernel_page_table, (uint64_t)start, image_to_physical(start),
               pages_for((uint64_t)end - (uint64_t)start), attributes, memory);
}

void paging_init(struct memory *memory)
{
    const uint64_t text = image_to_physical(image_text);
    const uint64_t payload = image_to_physical(image_payload);

    kernel_page_table = kernel_to_physical(memory_take_object(memory, 1));
    /* The direct map leaves the kernel out, so its code has no writable alias. */
    for (unsigned i = 0; i < machine.ram_count; i++) {
        const struct ram_range *range = &machine.ram[i];

        map_ram(range->start, range->end < text ? range->end : text, memory);
        map_ram(range->start > payload ? range->start : payload, range->end, memory);
    }
    *paging_entry(kernel_page_table, WINDOW_AREA, 3, memory) =
        image_to_physical(window_directory) | PAGE_PRESENT | PAGE_WRITABLE;
    map_image(image_text, image_rodata, KERNEL_PAGE, memory);
    map_image(image_rodata, image_data, KERNEL_PAGE | PAGE_NO_EXECUTE, memory);
    map_image(image_data, image_payload, KERNEL_DATA_PAGE, memory);
    paging_load(kernel_page_table);
}
