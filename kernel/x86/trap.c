/* Exceptions and interrupts. The kernel itself takes interrupts only while it idles. */
#include "kernel/abi/fault.h"
#include "kernel/console.h"
#include "kernel/cores.h"
#include "kernel/sync.h"
#include "kernel/upcall.h"
#include "kernel/x86/apic.h"

static uint64_t fault_address(const struct registers *registers)
{
    uint64_t address = 0;

    if (registers->vector == FAULT_PAGE)
        __asm__ volatile("mov %%cr2, %0" : "=r"(address));
    return address;
}

static void handle_exception(struct core *core, struct registers *registers)
{
    uint64_t vector = registers->vector;

    /* First: such an interrupt pushes no error code, so the rest of the frame may be a word off. */
    if (vector >= VECTOR_FIRST_DELIVERABLE && apic_has_delivered(vector))
        panic("a device has sent an interrupt with an exception's vector");
    if (!registers_from_user(registers) || vector == VECTOR_DOUBLE_FAULT ||
        vector == VECTOR_MACHINE_CHECK)
        panic_at("an exception that no component caused", vector, registers->rip,
                 fault_address(registers));
    sync_entry(core);
    if (core->component)
        upcall_fault(core, registers, fault_address(registers));
    sync_exit(core, registers);
}

static void handle_interrupt(struct core *core, struct registers *registers)
{
    uint64_t line = registers->vector - VECTOR_FIRST_LINE;
    bool from_user = registers_from_user(registers);

    core->counters[COUNTER_INTERRUPTS]++;
    apic_acknowledge();
    if (from_user) {
        core_settle(core);
        sync_entry(core);
        sync_interrupted_gate(core, registers);
    }
    /* A thread that the sync abandoned must end before its scheduler can resume it. */
    if (from_user && !core->component)
        sync_exit(core, registers);
    if (line < LINE_COUNT && line != LINE_THREAD_ENDED)
        core_interrupt(core, registers, line);
    if (from_user)
        sync_exit(core, registers);
}

/* Called by the entry code. */
__attribute__((used, flatten)) void trap_handle(struct registers *registers)
{
    /* These two return at once, with nothing changed. `mov ss` can delay a user's single step
       until the kernel's first instruction. */
    if (registers->vector == VECTOR_NMI ||
        (registers->vector == VECTOR_DEBUG && !registers_from_user(registers)))
        return;
    if (registers->vector < EXCEPTION_COUNT)
        handle_exception(this_core(), registers);
    else
        handle_interrupt(this_core(), registers);
}
