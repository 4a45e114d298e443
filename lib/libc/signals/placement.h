/* Which stack a handler runs on. */
#pragma once

#include <janus/upcall.h>

#include "state.h"

/* Whether that signal takes the thread from where it was to its alternate stack. */
static inline bool changes_stack(const struct thread_signals *own, int number, uintptr_t sp)
{
    return janus_signals.on_other_stack & signal_bit(number) && own->other_stack_bytes &&
           !is_on_other_stack(own, sp);
}

/* The `place` of struct janus_upcall_hooks. */
uintptr_t janus_place_handler(const struct upcall *upcall);
