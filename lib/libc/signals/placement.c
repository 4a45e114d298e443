/* This runs before the vector registers are saved. */
#ifndef __clang__
#pragma GCC target("general-regs-only")
#endif
#include "placement.h"

#include "faults.h"

/* Without the lock this is a guess, which the handler's side checks. 0 for none. */
static int next_signal(const struct thread_signals *own)
{
    uint64_t due = pending_signals(own) & ~own->blocked;

    return own->claim.signal.number || !due ? own->claim.signal.number : lowest_signal(due);
}

/* 0 if it has no handler. Only the handler's side can tell whether a page lies past a file's end.
 */
static int signal_to_try(const struct thread_signals *own, const struct upcall *fault)
{
    const uint64_t caught = own->gives_up ? 0 : janus_signals.handled & ~own->blocked;
    const int number = signal_for_fault(fault->state.vector);
    const bool may_be_in_a_file =
        fault->state.vector == FAULT_PAGE &&
        fault->address - janus_self.base - HEAP_AREA < HEAP_AREA_END - HEAP_AREA;

    if (caught & signal_bit(number))
        return number;
    return may_be_in_a_file && caught & signal_bit(SIGBUS) ? SIGBUS : 0;
}

__attribute__((flatten)) uintptr_t janus_place_handler(const struct upcall *upcall)
{
    const struct thread_signals *own = &own_state()->signals;
    bool is_fault = upcall->state.vector != UPCALL_INTERRUPTION;
    int number = is_fault ? signal_to_try(own, upcall) : next_signal(own);
    uintptr_t sp = upcall->state.rsp;

    if (is_fault && (upcall->is_held || !number))
        return 0;
    if (number && changes_stack(own, number, sp))
        return own->other_stack + own->other_stack_bytes;
    /* Nothing guards an alternate stack. */
    if (is_on_other_stack(own, sp) && sp - own->other_stack < MINSIGSTKSZ)
        return 0;
    return sp - JANUS_RED_ZONE;
}
