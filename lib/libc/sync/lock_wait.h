/* A wait for a program's own lock, during which handlers run and cancellation may act. */
#pragma once

#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

/* begin_wait for one step of janus_contend. A handler may never return, so it owes no turn. */
static inline void begin_lock_wait(struct janus_contender *self)
{
    for (begin_wait(); is_interrupted(); begin_wait()) {
        end_wait();
        janus_give_up(self);
        deliver_signals();
    }
}
