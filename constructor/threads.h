/* Threads, with a stack set aside in every component that they can reach. */
#pragma once

#include "constructor/component.h"

/* Gives the scheduler its thread, timer and events, and returns once it has scheduled us. */
long threads_start_scheduler(void);

/* The thread's id, or a negated errno value. */
long threads_start(struct component *home, uint64_t stack_pages, uint64_t argument);
