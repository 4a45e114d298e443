#include "numbered_timers.h"

#include <string.h>

#include "alarms.h"
#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"

enum {
    FIRST_ROOM = 8,
};

/* The kernel's struct sigevent. */
struct event {
    union sigval value;
    int signal, how;
    pid_t thread;
    int padding[11];
};

static struct alarm *find(unsigned id)
{
    const struct process_clocks *clocks = &current_process()->clocks;

    return id < clocks->timer_room ? clocks->timers[id] : NULL;
}

/* The lowest that is free, or -1 without memory. */
static int find_free_id(struct process_clocks *clocks)
{
    while (find(clocks->taken_below))
        clocks->taken_below++;
    if (clocks->taken_below == clocks->timer_room) {
        const uint32_t room = 2 * clocks->timer_room ?: FIRST_ROOM;
        struct alarm **timers = posix_allocate(room * sizeof(struct alarm *));

        if (!timers)
            return -1;
        if (clocks->timers)
            memcpy(timers, clocks->timers, clocks->timer_room * sizeof(struct alarm *));
        posix_free(clocks->timers);
        clocks->timers = timers;
        clocks->timer_room = room;
    }
    return (int)clocks->taken_below;
}

static bool is_valid(const struct event *event)
{
    if (event->how == SIGEV_THREAD_ID) {
        const struct task *task = process_find_task(event->thread);

        if (!task || task->process != current_process())
            return false;
    } else if (event->how != SIGEV_SIGNAL && event->how != SIGEV_THREAD) {
        return event->how == SIGEV_NONE;
    }
    return event->signal >= 1 && event->signal <= SIGNAL_COUNT;
}

static long delete_timer(struct process *process, unsigned id)
{
    struct process_clocks *clocks = &process->clocks;

    if (id >= clocks->timer_room || !clocks->timers[id])
        return -EINVAL;
    alarm_free(clocks->timers[id]);
    signals_unreserve();
    clocks->timers[id] = NULL;
    if (id < clocks->taken_below)
        clocks->taken_below = id;
    return 0;
}

void numbered_timers_delete_all(struct process *process)
{
    for (unsigned id = 0; id < process->clocks.timer_room; id++)
        delete_timer(process, id);
    posix_free(process->clocks.timers);
    process->clocks.timers = NULL;
    process->clocks.timer_room = 0;
}

static long create_timer(clockid_t clock_id, const struct event *callers, int *callers_id)
{
    struct process *process = current_process();
    struct event event = {.signal = SIGALRM, .how = SIGEV_SIGNAL};
    struct clock clock;

    if (callers && posix_copy_in(&event, callers, sizeof event) < 0)
        return -EFAULT;
    if (clock_find(clock_id, &clock) < 0)
        return -EINVAL;
    if (clock.is_only_read)
        return -EOPNOTSUPP;
    if (!is_valid(&event))
        return -EINVAL;
    if (clock.wakes_machine)
        return -EPERM;
    const int id = find_free_id(&process->clocks);

    if (id >= 0 && posix_copy_out(callers_id, &id, sizeof id) < 0)
        return -EFAULT;
    if (id < 0 || !signals_reserve(process))
        return -EAGAIN;
    struct alarm *alarm =
        alarm_create(&clock, event.how == SIGEV_NONE ? 0 : event.signal, SI_TIMER);

    if (!alarm) {
        signals_unreserve();
        return -EAGAIN;
    }
    alarm->thread = event.how == SIGEV_THREAD_ID ? event.thread : 0;
    alarm->signal.info.si_timerid = id;
    alarm->signal.info.si_value = callers ? event.value : (union sigval){.sival_int = id};
    process->clocks.timers[id] = alarm;
    return 0;
}

static long tell(struct alarm_setting setting, struct itimerspec *callers)
{
    return clock_copy_time_out(&callers->it_interval, setting.period)
               ?: clock_copy_time_out(&callers->it_value, setting.left);
}

static long set_timer(struct alarm *alarm, int flags, const struct itimerspec *callers,
                      struct itimerspec *callers_old)
{
    struct alarm_setting setting;
    const long status = !callers ? -EINVAL
                                 : clock_copy_time_in(&setting.period, &callers->it_interval)
                                       ?: clock_copy_time_in(&setting.left, &callers->it_value);

    if (status < 0 || !alarm)
        return status ?: -EINVAL;
    if (countdown_is_orphaned(&alarm->countdown))
        return -ESRCH;
    const struct alarm_setting old = alarm_get(alarm);

    alarm_set(alarm, setting, flags & TIMER_ABSTIME);
    return callers_old ? tell(old, callers_old) : 0;
}

POSIX_CALL(timer_create, create_timer((clockid_t)a, (struct event *)b, (int *)c));
POSIX_CALL(timer_delete, delete_timer(current_process(), a));
POSIX_CALL(timer_settime,
           set_timer(find(a), (int)b, (struct itimerspec *)c, (struct itimerspec *)d));
POSIX_CALL(timer_gettime, find(a) ? tell(alarm_get(find(a)), (struct itimerspec *)b) : -EINVAL);
POSIX_CALL(timer_getoverrun, find(a) ? find(a)->overruns : -EINVAL);
