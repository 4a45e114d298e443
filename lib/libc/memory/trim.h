/* What the C library keeps for reuse, and gives back when the pool runs short. See janus_trim. */
#pragma once

#include <stdbool.h>

/* Each returns whether it gave anything back. The second needs signals held. */
bool janus_empty_malloc_cache(void);
bool janus_end_idle_workers(void);
