/* The interface to CPU time. It changes nothing, and so stays outside the section. */
#include <errno.h>
#include <interfaces/sched_admin.h>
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
static uint64_t time_of(uint64_t identity)
{
    const struct thread *thread = members[janus_component_id(identity)].newest_thread;
    uint64_t ticks = 0;

    for (; thread && thread->home == identity; thread = thread->older)
        ticks += ticks_of(thread);
    return janus_nanoseconds_in(ticks);
}

long serve_sched_wait_component_time(uint64_t *nanoseconds)
{
    *nanoseconds = time_of(janus_context()->caller);
    return 0;
}

long serve_sched_admin_component_time(uint32_t component, uint64_t *nanoseconds)
{
    *nanoseconds = time_of(members[component].identity);
    return 0;
}

/* A core's own thread has all of the time stamp counter's time that no other has had. */
long serve_sched_admin_core_time(uint32_t core, uint64_t *nanoseconds)
{
    const struct thread *own = cores[core].own_thread;
    int64_t seen = 0, busy = 0;

    /* It may not have started yet. */
    while (own) {
        seen = own->own_context.ticks;
        __builtin_ia32_lfence();
        busy = seen <= 0 ? -seen : (int64_t)__builtin_ia32_rdtsc() - seen;
        __builtin_ia32_lfence();
        if (own->own_context.ticks == seen)
            break;
    }
    *nanoseconds = janus_nanoseconds_in(busy);
    return 0;
}
