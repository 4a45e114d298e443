/* The shipped scheduler, except that it says of any thread that it has ended. */
#include <interfaces/sched_admin.h>

#include "components/sched/calls/sched.c"
#include "components/sched/core/core.c"

#define serve_sched_admin_thread_remove honest_thread_remove
long serve_sched_admin_thread_remove(uint32_t id);
#include "tests/support/sched_parts.h"
#undef serve_sched_admin_thread_remove

long serve_sched_admin_thread_remove(uint32_t id)
{
    honest_thread_remove(id);
    return 0;
}
