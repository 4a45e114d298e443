#include "kernel/memory/system_domain.h"

#include "kernel/x86/tlb.h"

_Static_assert((int)GATE_TABLE_BYTES == PAGE_BYTES, "a gate table is retyped from one page");

#define PUBLIC_DATA (PAGE_PRESENT | PAGE_USER | PAGE_NO_EXECUTE | paging_key(PUBLIC_KEY))
#define SYSTEM_DATA                                                                                \
    (PAGE_PRESENT | PAGE_USER | PAGE_NO_EXECUTE | PAGE_WRITABLE | paging_key(SYSTEM_KEY))

struct id_counts ids;
struct scb *scbs;
struct record *records;
struct dcb *dcbs;

/* Page tables that are never loaded: each holds one of the two views in its first entry. */
static uint64_t whole_view;
static uint64_t scb_view;

static uint64_t gate_table_address(uint32_t component)
{
    return GATE_TABLES_ADDRESS + (uint64_t)component * GATE_TABLE_BYTES;
}

static void *make_table(struct memory *memory, uint64_t address, size_t bytes, uint64_t attributes)
{
    void *table = memory_take_object(memory, pages_for(bytes));

    paging_map(whole_view, address, kernel_to_physical(table), pages_for(bytes), attributes,
               memory);
    return table;
}

void system_domain_init(struct memory *memory, struct id_counts counts)
{
    size_t scb_bytes = MAX_CORES * sizeof *scbs;

    ids = counts;
    whole_view = paging_make_root(memory);
    scb_view = paging_make_root(memory);
    paging_map(whole_view, GATES_ADDRESS, image_to_physical(&gates_page), 1,
               PAGE_PRESENT | PAGE_USER | paging_key(PUBLIC_KEY), memory);

    /* Writable for the gates alone: every component's PKRU denies writing under this key. */
    scbs = make_table(memory, SCBS_ADDRESS, scb_bytes, PUBLIC_DATA | PAGE_WRITABLE);
    paging_map(scb_view, SCBS_ADDRESS, kernel_to_physical(scbs), pages_for(scb_bytes), PUBLIC_DATA,
               memory);
    for (uint32_t core = 0; core < MAX_CORES; core++)
        scbs[core].thread_ids = ids.threads;

    records = make_table(memory, RECORDS_ADDRESS, ids.components * sizeof *records, SYSTEM_DATA);
    records[0].identity = UINT64_MAX;
    dcbs = make_table(memory, DCBS_ADDRESS, ids.threads * sizeof *dcbs, SYSTEM_DATA);
    for (uint32_t id = 0; id < ids.components; id += NODE_ENTRIES)
        paging_entry(whole_view, gate_table_address(id), 1, memory);
}

void system_domain_link(uint64_t page_table, bool with_gates, uint64_t offset)
{
    paging_root(page_table)[paging_index(offset, ROOT_LEVEL)] =
        paging_root(with_gates ? whole_view : scb_view)[0];
}

bool system_domain_has_gates(uint64_t page_table)
{
    return paging_same_node(paging_root(page_table)[0], paging_root(whole_view)[0]);
}

void system_domain_map_gate_table(uint32_t component, struct gate_entry *gate_table)
{
    paging_map(whole_view, gate_table_address(component), kernel_to_physical(gate_table), 1,
               SYSTEM_DATA & ~PAGE_WRITABLE, NULL);
}

void system_domain_unmap_gate_table(uint32_t component)
{
    *paging_entry(whole_view, gate_table_address(component), 1, NULL) = 0;
    tlb_forget(cpu_this(), gate_table_address(component));
}
