#include "trim.h"

#include "lib/libc/services.h"
#include "lib/libc/signals/holds.h"

bool (*_Atomic janus_empty_malloc_cache)(void);

bool janus_trim(void)
{
    janus_hold_signals();
    bool has_freed = janus_empty_malloc_cache && janus_empty_malloc_cache();

    has_freed |= janus_end_idle_workers();
    janus_release_signals();
    return has_freed;
}
