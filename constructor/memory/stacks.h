/* A thread has a stack in every component that it can reach, from its home's pool. All of these
 * pause. */
#pragma once

#include "constructor/state/component.h"

/* At boot: the page-table nodes for those threads' stacks. The status is the kernel's. */
long stacks_reserve(const struct component *home, uint32_t first_thread, uint32_t threads);

/* What one thread and its stacks take from the pool. */
uint64_t stacks_pages(const struct component *home, uint64_t home_stack_pages);

/* All or none: false if the pool is too small. It leaves a page free, for the thread itself. */
bool stacks_map(const struct component *home, uint32_t thread, uint64_t home_stack_pages);
void stacks_unmap(const struct component *home, uint32_t thread);

/* The kernel made the boot thread and its first stack; this adds the one in the scheduler. */
long stacks_map_for_boot_thread(void);

/* Zeroes the stacks that other components' threads have in a server, for its next instance. */
void stacks_wipe(const struct component *server);
