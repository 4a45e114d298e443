/* The ways into the kernel, on either core. */
#include "kernel/syscall.h"
#include "ledger.h"
#include "world.h"

void trap_handle(struct registers *registers);

void (*meanwhile)(void);

static struct registers *registers_of(const struct core *which)
{
    return which == &core ? &registers : &other_registers;
}

long world_call(uint64_t number, const uint64_t arguments[6])
{
    struct registers *own = registers_of(running);
    struct capability *slots = running->component->table->slots;
    uint64_t *places[] = {&own->rdi, &own->rsi, &own->rdx, &own->r10, &own->r8, &own->r9};

    own->rax = number;
    for (int i = 0; i < 6; i++)
        *places[i] = arguments[i];
    syscall_handle(own);
    if ((long)own->rax >= 0 && running->component->table->slots == slots)
        ledger_note(number, arguments, slots, own->rax);
    return (long)own->rax;
}

static void interrupt(struct core *which, unsigned vector)
{
    struct core *before = running;
    struct registers halted = {.cs = KERNEL_CODE};
    struct registers *interrupted = which->is_idle ? &halted : registers_of(which);

    running = which;
    interrupted->vector = vector;
    trap_handle(interrupted);
    running = before;
}

void world_interrupt(unsigned line)
{
    interrupt(running, VECTOR_FIRST_LINE + line);
}

void world_fault(unsigned vector, uint64_t error)
{
    registers_of(running)->error = error;
    interrupt(running, vector);
}

void world_deliver(struct core *to)
{
    bool *is_pending = to == &core ? hardware.is_pending : other_hardware.is_pending;

    for (unsigned vector = 0; vector < VECTOR_COUNT; vector++) {
        if (is_pending[vector]) {
            is_pending[vector] = false;
            interrupt(to, vector);
        }
    }
}

void world_pass_time(void)
{
    void (*steps)(void) = meanwhile;

    meanwhile = NULL;
    if (steps)
        steps();
    else
        world_deliver(running == &core ? &other_core : &core);
}
