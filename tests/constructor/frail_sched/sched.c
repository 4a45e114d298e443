/* The shipped scheduler, except that a yield faults while the scheduler is busy. */
#include <interfaces/sched.h>

#include "components/sched/core/core.c"
#include "tests/support/sched_parts.h"

#define serve_sched_yield_now sound_yield_now
long serve_sched_yield_now(void);
#include "components/sched/calls/sched.c"
#undef serve_sched_yield_now

long serve_sched_yield_now(void)
{
    core_enter();
    __builtin_trap();
}
