/* One core's state. That core touches it with interrupts off; others only where it says so. */
#pragma once

#include "kernel/abi/events.h"
#include "kernel/abi/syscall.h"
#include "kernel/objects/thread.h"
#include "kernel/x86/cpu.h"

/* What a step of kernel/memory/mapping.c has taken away, until no core uses it. */
struct change {
    uint64_t page_table;
    uint64_t serial;
    uint64_t top_entry; /* in its root */
    uint64_t address;
    uint32_t pages;
    uint32_t entry_count;
    uint64_t entries[MAX_PAGES_PER_CALL + ROOT_LEVEL - 1]; /* of pages and nodes to release */
};

struct core {
    struct cpu cpu;
    struct scb *scb;
    uint64_t scb_address; /* as user mode sees it: the GS base */

    /* As of the last sync. The gates move on without the kernel. */
    struct thread *thread;
    uint32_t depth;
    struct component *component; /* NULL if the top frame's component has stopped */

    uint64_t counters[COUNTER_COUNT];

    /* Set once, by any core; `events` last. */
    struct component *scheduler;
    struct thread *scheduler_thread;
    struct events *_Atomic events;

    /* For kernel/cores.c, on any core. */
    uint32_t apic_id __attribute__((aligned(64)));
    _Atomic bool is_idle;
    _Atomic bool is_catching_up; /* it has dropped its askers on waking, and has yet to flush */
    _Atomic bool must_settle;
    _Atomic uint64_t askers; /* a bit for each core whose change it has yet to forget */

    struct change change;
};

/* A core's state lies beside its kernel stacks, so the kernel needs no GS of its own. */
static inline struct core *this_core(void)
{
    return (struct core *)cpu_this();
}

/* Notes an interrupt for the scheduler, and switches to it if user mode may be preempted. */
void core_interrupt(struct core *core, struct registers *registers, unsigned line);

/* Ends the active thread, and switches to the scheduler. */
void core_end_thread(struct core *core, struct registers *registers);

/* A core's first step, if it is not the first core: waits for an event, and runs its scheduler. */
void core_await_scheduler(struct core *core, struct registers *registers);

/* SYS_CORE_START_SCHEDULER. */
void core_start_scheduler(struct core *core, struct registers *registers);
