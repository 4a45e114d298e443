#include "kernel/cores.h"

#include <stdatomic.h>

#include "kernel/ticket_lock.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/tlb.h"

_Static_assert(MAX_CORES <= 64, "a word has a bit for each core");

struct core *cores[MAX_CORES];
uint32_t core_count;

static _Atomic bool is_stopping;

static struct ticket_lock lock;

void cores_lock(struct core *self)
{
    uint32_t ticket = lock.next++;

    while (lock.served != ticket) {
        core_settle(self);
        __builtin_ia32_pause();
    }
}

void cores_unlock(void)
{
    ticket_unlock(&lock);
}

void cores_ask_to_settle(const struct core *self)
{
    for (uint32_t i = 0; i < core_count; i++) {
        if (cores[i] == self)
            continue;
        cores[i]->must_settle = true;
        if (!cores[i]->is_idle)
            apic_interrupt_core(cores[i]->apic_id, VECTOR_SETTLE);
    }
}

void cores_settle(const struct core *self)
{
    cores_ask_to_settle(self);
    for (uint32_t i = 0; i < core_count; i++) {
        while (cores[i] != self && cores[i]->must_settle && !cores[i]->is_idle)
            __builtin_ia32_pause();
    }
}

static bool leads_to(const uint64_t *published, const struct change *change)
{
    const uint64_t page_table = __atomic_load_n(published, __ATOMIC_SEQ_CST);

    if (!(change->top_entry & NODE_IS_SHARED))
        return page_table == change->page_table;
    return paging_same_node(paging_root(page_table)[paging_index(change->address, ROOT_LEVEL)],
                            change->top_entry);
}

/* It needs no interrupt unless a page table that it may have loaded leads to those pages. */
static bool must_interrupt(struct cpu *cpu, const struct change *change)
{
    if (change->top_entry & NODE_IS_SHARED) {
        tlb_disown_all(cpu);
    } else {
        tlb_disown(cpu, change->serial);
    }
    /* In the order in which that core writes them, or a table could slip between the two looks. */
    return leads_to(&cpu->page_table, change) || leads_to(&cpu->last_loaded, change);
}

/*
 * A CPU caches the way to a node, and may follow it speculatively as soon as it wakes. If the node
 * were a frame by then, it could take what a component wrote there for a global entry.
 */
static bool may_stay_halted(const struct core *core, const struct change *change)
{
    const bool frees_nodes = change->entry_count > change->pages;

    return !frees_nodes && core->is_idle;
}

static void forget(const struct change *change)
{
    for (uint64_t i = 0; i < change->pages; i++)
        paging_forget(change->address + i * PAGE_BYTES);
}

void cores_forget_change(struct core *self)
{
    const uint64_t own_bit = 1ULL << self->cpu.number;
    uint64_t asked = 0; /* a halted core may still have this one's bit from an earlier change */

    for (uint32_t i = 0; i < core_count; i++) {
        if (!must_interrupt(&cores[i]->cpu, &self->change))
            continue;
        cores[i]->askers |= own_bit;
        asked |= 1ULL << i;
        if (cores[i] != self && !may_stay_halted(cores[i], &self->change))
            apic_interrupt_core(cores[i]->apic_id, VECTOR_SETTLE);
    }
    /* It answers itself, and others that may be waiting for it, with or without the lock. */
    for (uint32_t i = 0; i < core_count; i++) {
        while ((asked >> i & 1 && cores[i]->askers & own_bit &&
                !may_stay_halted(cores[i], &self->change)) ||
               cores[i]->is_catching_up) {
            core_settle(self);
            if (cores[i] != self)
                __builtin_ia32_pause();
        }
    }
}

void core_settle(struct core *self)
{
    if (is_stopping)
        cpu_stop();
    if (self->must_settle) {
        self->must_settle = false;
        tlb_flush(&self->cpu);
    }
    for (uint64_t askers = self->askers; askers; askers &= askers - 1) {
        forget(&cores[__builtin_ctzll(askers)]->change);
        self->askers &= ~(askers & -askers);
    }
}

void core_idle(struct core *self)
{
    self->is_idle = true;
    cpu_wait_for_interrupt();
    self->is_idle = false;
    /* Some may not have waited, so what they changed is no longer known. */
    if (self->askers) {
        self->is_catching_up = true;
        self->askers = 0;
        self->must_settle = true;
    }
    core_settle(self);
    atomic_store_explicit(&self->is_catching_up, false, memory_order_release);
}

void cores_stop_others(void)
{
    is_stopping = true;
    for (uint32_t i = 0; core_count > 1 && i < core_count; i++)
        apic_interrupt_core(cores[i]->apic_id, VECTOR_SETTLE);
}
