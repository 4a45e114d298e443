/*
 * One core's TLB. With PCIDs it keeps the entries of page tables that are not loaded, and a load or
 * an invlpg reaches only one PCID. So the core notes which page table each PCID's entries are good
 * for. Forgetting that is as good as a flush, since the next load under that PCID then flushes.
 *
 * A page table is known by its serial number, which also chooses its PCID. Its address would not
 * do: a later page table may have the same.
 */
#pragma once

#include "kernel/x86/cpu.h"

enum {
    CONTROL3_KEEPS_ENTRIES = 1ULL << 63,
};

static inline uint64_t tlb_serial(uint64_t page_table)
{
    return paging_root(page_table)[ROOT_SERIAL_ENTRY] / PAGE_BYTES;
}

static inline void tlb_switch(struct cpu *cpu, uint64_t page_table)
{
    if (cpu->page_table == page_table)
        return;
    cpu->page_table = page_table;
    if (machine_has(MACHINE_USES_PCID)) {
        uint64_t serial = tlb_serial(page_table);
        uint64_t pcid = serial % PCID_COUNT;

        page_table |= pcid | (cpu->pcid_owners[pcid] == serial ? CONTROL3_KEEPS_ENTRIES : 0);
        cpu->pcid_owners[pcid] = serial;
    }
    paging_load(page_table);
}

/* Split spaces share nodes, so a change may show in any page table. Returns the loaded PCID. */
static inline uint64_t tlb_disown_others(struct cpu *cpu)
{
    if (!machine_has(MACHINE_USES_PCID))
        return 0;
    uint64_t serial = tlb_serial(cpu->page_table);

    __builtin_memset(cpu->pcid_owners, 0, sizeof cpu->pcid_owners);
    cpu->pcid_owners[serial % PCID_COUNT] = serial;
    return serial % PCID_COUNT;
}

/* Afterwards this core uses no entry from before, but for the kernel's own. */
static inline void tlb_flush(struct cpu *cpu)
{
    paging_load(cpu->page_table | tlb_disown_others(cpu));
}

/* The same for at least that page. */
static inline void tlb_forget(struct cpu *cpu, uint64_t address)
{
    tlb_disown_others(cpu);
    paging_forget(address);
}
