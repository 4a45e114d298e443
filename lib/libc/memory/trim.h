/* What the C library keeps for reuse, and gives back when the pool runs short. See janus_trim. */
#pragma once

#include <stdbool.h>

/* malloc sets it, so that a program without malloc does not pay for the cache. */
extern void (*_Atomic janus_empty_malloc_cache)(void);

/* Needs signals held, but not locked. Returns whether this call ended any. */
bool janus_end_idle_workers(void);
