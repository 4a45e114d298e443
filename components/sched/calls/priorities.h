/* Which priorities a component may ask for. */
#pragma once

#include <errno.h>
#include <interfaces/sched.h>

#include "../state/state.h"

static inline long check_callers_priority(uint32_t priority)
{
    if (priority < SCHED_LOWEST_PRIORITY || priority > SCHED_HIGHEST_PRIORITY)
        return -EINVAL;
    return priority > members[janus_component_id(janus_context()->caller)].priority ? -EPERM : 0;
}
