/* CPU clocks, as the scheduler counts them. Linked only into programs that read a clock. */
#include <errno.h>
#include <time.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "times.h"

static long thread_time(int tid, uint64_t *time)
{
    uint64_t earlier = 0;

    if (!janus_earlier_cpu_time(tid, &earlier) || sched_wait_thread_time(tid, time) < 0)
        return -EINVAL;
    *time -= earlier;
    return 0;
}

long janus_cpu_time(int clock, uint64_t *time)
{
    int tid = clock == CLOCK_THREAD_CPUTIME_ID ? 0 : thread_of_clock(clock);
    int process = clock < 0 ? ~(clock >> 3) : 0;

    /* The two lowest bits choose among Linux's three ways to count, which are one here. */
    if (clock < 0 && (clock & 3) == 3)
        return -EINVAL;
    if (tid >= 0)
        return thread_time(tid ? tid : own_tid(), time);
    return process == 0 || process == janus_process_id() ? sched_wait_component_time(time)
                                                         : -EINVAL;
}

void janus_restart_cpu_clock(void)
{
    sched_wait_thread_time(own_tid(), &own_state()->earlier_cpu_time);
}
