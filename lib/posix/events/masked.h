/* For the calls that wait under a signal mask of their own. */
#pragma once

#include <errno.h>

#include "lib/posix/core/platform.h"

struct masked_wait {
    bool has_mask;
    uint64_t before;
};

/* The mask may be NULL. Returns 0, -EINVAL or -EFAULT. */
static inline long posix_begin_masked(struct masked_wait *wait, long callers_mask, size_t bytes)
{
    uint64_t mask;

    *wait = (struct masked_wait){0};
    if (!callers_mask)
        return 0;
    if (bytes != sizeof mask)
        return -EINVAL;
    if (posix_copy_in(&mask, (void *)callers_mask, sizeof mask) < 0)
        return -EFAULT;
    *wait = (struct masked_wait){true, posix_set_signal_mask(mask)};
    return 0;
}

/* Returns `result`. */
static inline long posix_end_masked(const struct masked_wait *wait, long result)
{
    if (wait->has_mask)
        posix_restore_signal_mask(wait->before);
    return result;
}
