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

__attribute__((flatten)) uintptr_t janus_place_handler(const struct upcall *upcall)
{
    const struct thread_signals *own = &own_state()->signals;
    bool is_fault = upcall->state.vector != UPCALL_INTERRUPTION;
    int number = is_fault ? signal_for_fault(upcall->state.vector) : next_signal(own);
    uintptr_t sp = upcall->state.rsp;

    if (is_fault &&
        (upcall->is_held || !(janus_signals.handled & ~own->blocked & signal_bit(number))))
        return 0;
    if (number && changes_stack(own, number, sp))
        return own->other_stack + own->other_stack_bytes;
    /* Nothing guards an alternate stack. */
    if (is_on_other_stack(own, sp) && sp - own->other_stack < MINSIGSTKSZ)
        return 0;
    return sp - JANUS_RED_ZONE;
}
