/* What the C library keeps for reuse, and gives back when the pool runs short. See janus_trim. */
#pragma once

#include <stdbool.h>

/*
 * Each returns whether it gave anything back. malloc sets the first, so that a program without it
 * does not pay for the cache. The second needs signals held.
 */
extern bool (*_Atomic janus_empty_malloc_cache)(void);
bool janus_end_idle_workers(void);
