/*
 * One core's TLB. With PCIDs it keeps the entries of page tables that are not loaded, and a load or
 * an invlpg reaches only one PCID. So the core notes which page table each PCID's entries are good
 * for. Forgetting that is as good as a flush, since the next load under that PCID then flushes.
 * Any core may make it forget, without an interrupt.
 *
 * A page table is known by its serial number, which also chooses its PCID. Its address would not
 * do: a later page table may have the same.
 */
#pragma once

#include "kernel/x86/cpu.h"

enum {
    CONTROL3_KEEPS_ENTRIES = 1ULL << 63,
};

/*
 * It says what it loads before it looks at its notes; a core that changes them does the reverse. So
 * one that has yet to say so need not be awaited: its load will flush, after the entries changed.
 * But it may follow the old table's nodes until the load, however long its host or its firmware
 * holds it up. So only then does it say that it has left that table.
 */
static inline void tlb_switch(struct cpu *cpu, uint64_t page_table)
{
    if (cpu->page_table == page_table)
        return;
    cpu->page_table = page_table;
    if (machine_has(MACHINE_USES_PCID)) {
        const uint64_t serial = paging_serial(page_table);
        uint64_t control3 = page_table | serial % PCID_COUNT;

        __atomic_thread_fence(__ATOMIC_SEQ_CST); /* without PCIDs, the load itself is one */
        if (__builtin_expect(cpu->disowns_all, 0)) {
            cpu->disowns_all = false;
            __builtin_memset((void *)cpu->pcid_owners, 0, sizeof cpu->pcid_owners);
        }
        if (cpu->pcid_owners[serial % PCID_COUNT] == serial)
            control3 |= CONTROL3_KEEPS_ENTRIES;
        else
            cpu->pcid_owners[serial % PCID_COUNT] = serial;
        paging_load(control3);
    } else {
        paging_load(page_table);
    }
    cpu->last_loaded = page_table;
}

/* That core's next load of that page table keeps no entry. */
static inline void tlb_disown(struct cpu *cpu, uint64_t serial)
{
    cpu->pcid_owners[serial % PCID_COUNT] = 0;
}

/* The same for every page table. */
static inline void tlb_disown_all(struct cpu *cpu)
{
    cpu->disowns_all = true;
}

/* Afterwards this core uses no entry from before, but for the kernel's own. */
static inline void tlb_flush(struct cpu *cpu)
{
    tlb_disown_all(cpu);
    paging_load(cpu->page_table |
                (machine_has(MACHINE_USES_PCID) ? paging_serial(cpu->page_table) % PCID_COUNT : 0));
}

/* The same for at least that page. */
static inline void tlb_forget(struct cpu *cpu, uint64_t address)
{
    tlb_disown_all(cpu);
    paging_forget(address);
}
