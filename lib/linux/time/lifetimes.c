/* RLIMIT_CPU, and what becomes of timers at an execve or an end. */
#include <errno.h>

#include "alarms.h"
#include "lib/posix/core/times.h"
#include "numbered_timers.h"

static uint64_t nanoseconds_in(rlim_t seconds)
{
    return seconds < POSIX_FOREVER / POSIX_SECOND ? seconds * POSIX_SECOND : POSIX_FOREVER;
}

/* As on Linux, the soft limit moves on by a second with each warning. */
static void enforce_cpu_limit(struct countdown *countdown)
{
    struct process *process = countdown->clock.process;
    struct rlimit *limit = &process->limits[RLIMIT_CPU];
    const bool is_final = limit->rlim_cur >= limit->rlim_max;

    signals_send(process,
                 &(siginfo_t){.si_signo = is_final ? SIGKILL : SIGXCPU, .si_code = SI_KERNEL});
    if (!is_final)
        countdown_set(countdown, nanoseconds_in(++limit->rlim_cur));
}

long clocks_follow_cpu_limit(struct process *process)
{
    const uint64_t due = nanoseconds_in(process->limits[RLIMIT_CPU].rlim_cur);
    struct countdown **countdown = &process->clocks.cpu_limit;

    if (!*countdown && due != POSIX_FOREVER && process->tasks.first) {
        if (!(*countdown = posix_allocate(sizeof **countdown)))
            return -ENOMEM;
        countdown_begin(*countdown, &(struct clock){.kind = PROCESS_TIME, .process = process},
                        enforce_cpu_limit);
    }
    if (*countdown)
        countdown_set(*countdown, due);
    return 0;
}

void clocks_exec(void)
{
    numbered_timers_delete_all(current_process());
}

void clocks_end_task(void)
{
    countdown_orphan_all(&current_task()->clocks.countdowns);
}

void clocks_end_process(struct process *process)
{
    numbered_timers_delete_all(process);
    for (int i = 0; i < INTERVAL_TIMERS; i++)
        alarm_free(process->clocks.interval_timers[i]);
    countdown_orphan_all(&process->clocks.countdowns);
    posix_free(process->clocks.cpu_limit);
    process->clocks = (struct process_clocks){0};
}
