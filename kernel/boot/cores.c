#include "kernel/boot/cores.h"

#include "kernel/cores.h"
#include "kernel/memory/system_domain.h"
#include "kernel/sync.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/clock.h"
#include "kernel/x86/features.h"

enum {
    REAL_MODE_RAM_END = 0xa0000,
    /* From the start-up sequence in Intel's manual. */
    RESET_MICROSECONDS = 10000,
    START_MICROSECONDS = 200,
    PATIENCE_MICROSECONDS = 1000000,
    /* Its host may be busy. */
    GUEST_PATIENCE_MICROSECONDS = 10000000,
};

enum {
    CLOCK_COMPARISONS = 16,
    SKEW_MICROSECONDS = 1,
};

extern const char trampoline[], trampoline_end[];

/* For start.asm, one core at a time. */
__attribute__((used)) uint64_t starting_page_table;
__attribute__((used)) uint64_t starting_stack;

static uint64_t trampoline_frame;
static _Atomic uint64_t latest_ticks;
static _Atomic bool clocks_differ;

void cores_prepare(void)
{
    acpi_find_cores(features_apic_id());
    for (unsigned i = 0; i < machine.ram_count; i++) {
        uint64_t start = machine.ram[i].start ? machine.ram[i].start : PAGE_BYTES;

        if (start < machine.ram[i].end && start < REAL_MODE_RAM_END)
            trampoline_frame = start / PAGE_BYTES;
    }
    if (trampoline_frame) {
        __builtin_memcpy(physical_to_kernel(trampoline_frame * PAGE_BYTES), trampoline,
                         trampoline_end - trampoline);
    } else {
        machine.found.cores_silent = machine.core_count - 1;
        machine.core_count = 1;
    }
}

struct core *cores_make(struct memory *memory)
{
    uint32_t number = core_count;
    struct core *core = (struct core *)cpu_make(number, memory);

    core->apic_id = machine.apic_ids[number];
    core->scb = &scbs[number];
    core->scb->core_tag = number + 1;
    core->scb_address = SCBS_ADDRESS + number * sizeof(struct scb);
    return cores[core_count++] = core;
}

static uint64_t ticks_in(uint64_t microseconds)
{
    return machine.ticks_per_second * microseconds / 1000000;
}

/* Two cores do this at once. Neither may read a time before one that the other has read. */
static void compare_clocks(void)
{
    uint64_t seen = latest_ticks;

    cpu_fence();
    uint64_t now = clock_ticks();
    if (now + ticks_in(SKEW_MICROSECONDS) < seen)
        clocks_differ = true;
    latest_ticks = now;
    __builtin_ia32_pause();
}

static bool has_started(const struct core *core, uint64_t microseconds)
{
    uint64_t deadline = clock_ticks() + ticks_in(microseconds);

    while (!core->is_idle && clock_ticks() < deadline)
        compare_clocks();
    compare_clocks();
    return core->is_idle;
}

static bool start(struct core *core)
{
    starting_page_table = core->cpu.page_table;
    starting_stack = core->cpu.stack_top;
    core->is_idle = false;
    latest_ticks = clock_ticks();
    clocks_differ = false;
    apic_start_core(core->apic_id, trampoline_frame);
    if (has_started(core, START_MICROSECONDS))
        return true;
    apic_start_core(core->apic_id, trampoline_frame);
    return has_started(core, machine_has(MACHINE_IS_GUEST) ? GUEST_PATIENCE_MICROSECONDS
                                                           : PATIENCE_MICROSECONDS);
}

void cores_start_others(struct memory *memory)
{
    /* A core that is left out passes its state on: this core's TLB may hold its pages. */
    struct core *core = NULL;

    for (uint32_t i = 1; i < machine.core_count; i++)
        apic_reset_core(machine.apic_ids[i]);
    for (uint64_t end = clock_ticks() + ticks_in(RESET_MICROSECONDS);
         machine.core_count > 1 && clock_ticks() < end;)
        continue;

    for (uint32_t i = 1; i < machine.core_count; i++) {
        core = core ? core : cores_make(memory);
        core->apic_id = machine.apic_ids[i];
        bool answers = start(core);

        if (answers && !clocks_differ) {
            core = NULL;
            continue;
        }
        apic_reset_core(core->apic_id);
        ++*(answers ? &machine.found.cores_out_of_step : &machine.found.cores_silent);
    }
    core_count -= core != NULL;
}

/* Called by start.asm, on the core's own stack. */
__attribute__((used)) _Noreturn void other_core_main(void)
{
    struct core *core = this_core();
    struct registers registers;

    features_reset_core();
    cpu_load(&core->cpu);
    apic_enable();
    for (int i = 0; i < CLOCK_COMPARISONS; i++)
        compare_clocks();
    core_await_scheduler(core, &registers);
    sync_exit(core, &registers);
    context_enter(&registers);
}
