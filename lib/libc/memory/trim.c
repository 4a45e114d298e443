#include "trim.h"

#include "lib/libc/services.h"
#include "lib/libc/signals/holds.h"

bool (*_Atomic janus_empty_malloc_cache)(void);

bool janus_trim(void)
{
    struct upcall *hold = hold_signals();
    bool has_freed = janus_empty_malloc_cache && janus_empty_malloc_cache();

    has_freed |= janus_end_idle_workers();
    release_signals(hold);
    return has_freed;
}
