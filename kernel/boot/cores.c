#include "kernel/boot/cores.h"

#include <stdatomic.h>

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
    /* A busy host may not run that core's thread for a long time. */
    GUEST_PATIENCE_MICROSECONDS = 60000000,
};

enum {
    CLOCK_COMPARISONS = 16,
    SKEW_MICROSECONDS = 1,
};

extern const char trampoline[], trampoline_end[];

/* For start.asm, one core at a time. */
__attribute__((used)) uint64_t starting_page_table;
__attribute__((used)) uint64_t starting_stack;
/*
 * The APIC id of the core that may use those, plus one. Either that core takes the invitation or
 * the first core takes it back. So one that comes too late touches nothing, and halts.
 */
__attribute__((used)) _Atomic uint32_t starting_invitation;

/* From then on the two cores take turns. Neither gives up, since the stack is in use. */
static _Atomic enum stage {
    STAGE_NONE, /* the new core has been kept, or has left its stack for good */
    STAGE_COMPARED,
    STAGE_JUDGED,
} stage;
static _Atomic bool is_kept;

static uint64_t trampoline_frame;
/* Each of the two cores has a word, so that neither overwrites a time that the other has read. */
enum side {
    FIRST_CORE,
    NEW_CORE
};
static _Atomic uint64_t latest_ticks[2];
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
static void compare_clocks(enum side side)
{
    uint64_t seen = latest_ticks[!side];

    cpu_fence();
    uint64_t now = clock_ticks();
    if (now + ticks_in(SKEW_MICROSECONDS) < seen)
        clocks_differ = true;
    latest_ticks[side] = now;
    __builtin_ia32_pause();
}

static void await_answer(uint64_t microseconds)
{
    uint64_t deadline = clock_ticks() + ticks_in(microseconds);

    while (starting_invitation && clock_ticks() < deadline)
        compare_clocks(FIRST_CORE);
}

static void await_stage(enum side side, enum stage next)
{
    while (stage != next)
        compare_clocks(side);
}

/* Whether the core has taken its invitation. */
static bool start(const struct core *core)
{
    starting_page_table = core->cpu.page_table;
    starting_stack = core->cpu.stack_top;
    latest_ticks[FIRST_CORE] = clock_ticks();
    latest_ticks[NEW_CORE] = 0;
    clocks_differ = false;
    starting_invitation = core->apic_id + 1;
    apic_start_core(core->apic_id, trampoline_frame);
    await_answer(START_MICROSECONDS);
    if (starting_invitation)
        apic_start_core(core->apic_id, trampoline_frame);
    await_answer(machine_has(MACHINE_IS_GUEST) ? GUEST_PATIENCE_MICROSECONDS
                                               : PATIENCE_MICROSECONDS);
    return !atomic_exchange(&starting_invitation, 0);
}

/* Whether the core that has started is kept. */
static bool judge(void)
{
    await_stage(FIRST_CORE, STAGE_COMPARED);
    compare_clocks(FIRST_CORE);
    is_kept = !clocks_differ;
    stage = STAGE_JUDGED;
    await_stage(FIRST_CORE, STAGE_NONE);
    return is_kept;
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

        if (answers && judge()) {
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
    for (int i = 0; i < CLOCK_COMPARISONS; i++)
        compare_clocks(NEW_CORE);
    stage = STAGE_COMPARED;
    await_stage(NEW_CORE, STAGE_JUDGED);
    if (!is_kept) {
        stage = STAGE_NONE;
        cpu_stop();
    }
    cpu_load(&core->cpu);
    apic_enable();
    stage = STAGE_NONE;
    core_await_scheduler(core, &registers);
    sync_exit(core, &registers);
    context_enter(&registers);
}
