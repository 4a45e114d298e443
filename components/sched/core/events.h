/* What the kernel has to tell a core: interrupts, its timer, and threads that cannot run. */
#pragma once

#include "../state/state.h"

/* Both are for inside the section. */
void events_handle(struct core *core);

/* For the thread that was to run, and cannot. */
void events_set_aside(struct core *core, enum thread_state state);
