#include "constructor/platform/iommu/tables.h"

#include "constructor/memory/mappings.h"

enum {
    /* Each 2 MiB of DMA memory takes one. They are never given back. */
    MAX_TABLES = 512,
    TABLE_AREA = HEAP_AREA_END - MAX_TABLES * PAGE_BYTES,
    ENTRIES = PAGE_BYTES / sizeof(uint64_t),
    PRESENT = 1,
    READ_AND_WRITE = 3,
    ALWAYS_SNOOP = 1 << 11,
    PASS_THROUGH = 2 << 2,
    NIC_DOMAIN = 1 << 8,
    OTHER_DOMAIN = 2 << 8,
};

enum {
    ROOT_TABLE,
    TOP_TABLE,
};

static uint64_t addresses[MAX_TABLES];
static bool is_leaf[MAX_TABLES];
static uint32_t table_count;
static struct iommu_abilities unit;

static uint64_t *table(uint32_t index)
{
    return (uint64_t *)(components[CONSTRUCTOR_ID].base + TABLE_AREA) + (uint64_t)index * ENTRIES;
}

/* An IOMMU need not look into the CPU's caches. */
static void write_back(const void *line)
{
    __asm__ volatile("clflush %0; mfence" : : "m"(*(const char *)line) : "memory");
}

static void store(uint64_t *entry, uint64_t value)
{
    *(volatile uint64_t *)entry = value;
    write_back(entry);
}

static void clear(uint32_t index)
{
    for (uint32_t i = 0; i < ENTRIES; i++) {
        store(&table(index)[i], 0);
        lock_pause();
    }
}

/* The index of an empty table, or -1. */
static long make_table(void)
{
    const struct pages page = {&components[CONSTRUCTOR_ID],
                               TABLE_AREA + (uint64_t)table_count * PAGE_BYTES, 1};

    if (table_count == MAX_TABLES || memory_map_zeros(page, NULL) < 0)
        return -1;
    addresses[table_count] = memory_physical_address(page.component, page.offset);
    clear(table_count);
    return table_count++;
}

/* The table that an entry leads to, which is made if need be; or -1. */
static long follow(uint64_t *entry, uint64_t flags)
{
    for (uint32_t index = 0; *entry && index < table_count; index++) {
        if (addresses[index] == (*entry & -(uint64_t)PAGE_BYTES))
            return index;
        lock_pause();
    }

    long index = make_table();
    if (index >= 0)
        store(entry, addresses[index] | flags);
    return index;
}

uint64_t iommu_tables_create(struct iommu_abilities abilities)
{
    unit = abilities;
    while (table_count <= TOP_TABLE) {
        if (make_table() < 0)
            return 0;
    }
    return addresses[ROOT_TABLE];
}

void *iommu_tables_spare_page(uint64_t *address)
{
    long index = make_table();

    if (index < 0)
        return NULL;
    *address = addresses[index];
    return table(index);
}

/* Entries of the root table and of context tables have two words. They name no segment. */
static bool set_context(uint64_t function, uint64_t low, uint64_t domain, uint32_t levels)
{
    long contexts = follow(&table(ROOT_TABLE)[2 * (function >> 8 & 0xff)], PRESENT);

    if (contexts < 0)
        return false;
    uint64_t *context = &table(contexts)[2 * (function & 0xff)];
    store(&context[1], domain | (levels - 2));
    store(&context[0], low | PRESENT);
    return true;
}

bool iommu_tables_confine(uint32_t function)
{
    return set_context(function, addresses[TOP_TABLE], NIC_DOMAIN, unit.levels);
}

bool iommu_tables_pass_through(uint32_t function)
{
    return set_context(function, PASS_THROUGH, OTHER_DOMAIN, unit.most_levels);
}

bool iommu_tables_allow(uint64_t page_address)
{
    uint64_t page = page_address / PAGE_BYTES;
    long index = page >> 9 * unit.levels ? -1 : TOP_TABLE;

    for (uint32_t level = unit.levels - 1; level && index >= 0; level--)
        index = follow(&table(index)[(page >> 9 * level) % ENTRIES], READ_AND_WRITE);
    if (index < 0)
        return false;
    is_leaf[index] = true;
    /* While a page's zeros are only in a cache, a read past it finds an earlier owner's data. */
    store(&table(index)[page % ENTRIES],
          page_address | READ_AND_WRITE | (unit.can_force_snooping ? ALWAYS_SNOOP : 0));
    return true;
}

/* The tables above stay, since the next instance has the same pages. */
void iommu_tables_allow_none(void)
{
    for (uint32_t index = 0; index < table_count; index++) {
        if (is_leaf[index])
            clear(index);
    }
}
