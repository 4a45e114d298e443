#include "trim.h"

#include "lib/libc/services.h"
#include "lib/libc/signals/holds.h"

void (*_Atomic janus_empty_malloc_cache)(void);

bool janus_trim(void)
{
    janus_hold_signals();
    if (janus_empty_malloc_cache)
        janus_empty_malloc_cache();
    bool has_ended_any = janus_end_idle_workers();

    janus_release_signals();
    return has_ended_any;
}
