/* Workers that have no pthread to run. */
#pragma once

#include "lib/libc/thread_state.h"

/* An idle one on that core, or else a new one; NULL if there can be none. */
struct thread_state *janus_find_worker(uint32_t core);

void janus_offer_worker(struct thread_state *self);
