/* A wait for a program's own lock, during which handlers run and cancellation may act. */
#pragma once

#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

/* Before each janus_contend, with signals held. A handler may never return, so it owes no turn. */
static inline void pause_lock_wait(struct janus_contender *self)
{
    while (janus_has_signal_due()) {
        janus_give_up(self);
        let_signals_in();
    }
}
