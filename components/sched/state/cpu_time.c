/* The interface to CPU time. It changes nothing, and so stays outside the section. */
#include <errno.h>
#include <interfaces/sched_wait.h>

#include "state.h"

int64_t *JANUS_BY_THREAD(ticks_before_start);

static uint64_t ticks_of(const struct thread *thread)
{
    const volatile int64_t *ticks = &thread->own_context.ticks;

    /* If it stops between our two looks, the second would count time that it did not have. */
    for (;;) {
        int64_t seen = *ticks;

        if (seen >= 0)
            return seen;
        __builtin_ia32_lfence();
        uint64_t total = seen + __builtin_ia32_rdtsc();
        __builtin_ia32_lfence();
        if (*ticks == seen)
            return total;
    }
}

long serve_sched_wait_thread_time(uint32_t id, uint64_t *nanoseconds)
{
    const struct thread *thread = live_thread(id);

    if (!thread || (thread->home != janus_context()->caller && thread != active_thread()))
        return -ESRCH;
    *nanoseconds = janus_nanoseconds_in(ticks_of(thread) - ticks_before_start[id]);
    return 0;
}

/* A component's ids keep their time as long as it lasts. Those of one that has stopped may be
 * reused. */
long serve_sched_wait_component_time(uint64_t *nanoseconds)
{
    uint64_t caller = janus_context()->caller;
    const struct thread *thread = members[janus_component_id(caller)].newest_thread;
    uint64_t ticks = 0;

    for (; thread && thread->home == caller; thread = thread->older)
        ticks += ticks_of(thread);
    *nanoseconds = janus_nanoseconds_in(ticks);
    return 0;
}
