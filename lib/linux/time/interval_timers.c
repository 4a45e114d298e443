/* setitimer and alarm. */
#include <sys/time.h>

#include "alarms.h"
#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"

static struct alarm_setting setting_of(unsigned which)
{
    const struct alarm *alarm = current_process()->clocks.interval_timers[which];

    return alarm ? alarm_get(alarm) : (struct alarm_setting){0};
}

static long set_timer(unsigned which, struct alarm_setting setting)
{
    static const uint8_t SIGNALS[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    struct alarm **alarm = &current_process()->clocks.interval_timers[which];
    struct clock clock;

    if (!*alarm && setting.left) {
        clock_find(which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &clock);
        if (!(*alarm = alarm_create(&clock, SIGNALS[which], SI_KERNEL)))
            return -ENOMEM;
    }
    if (*alarm)
        alarm_set(*alarm, setting, false);
    return 0;
}

static struct timeval timeval_of(uint64_t nanoseconds)
{
    const bool is_tiny = nanoseconds && nanoseconds < POSIX_MICROSECOND;
    const struct timespec time = posix_timespec(is_tiny ? POSIX_MICROSECOND : nanoseconds);

    return (struct timeval){time.tv_sec, time.tv_nsec / POSIX_MICROSECOND};
}

static bool convert(const struct timeval *time, uint64_t *nanoseconds)
{
    if (time->tv_sec < 0 || (uint64_t)time->tv_usec >= POSIX_SECOND / POSIX_MICROSECOND)
        return false;
    *nanoseconds =
        posix_nanoseconds(&(struct timespec){time->tv_sec, time->tv_usec * POSIX_MICROSECOND});
    return true;
}

static long tell(struct alarm_setting setting, struct itimerval *callers)
{
    const struct itimerval value = {timeval_of(setting.period), timeval_of(setting.left)};

    return posix_copy_out(callers, &value, sizeof value);
}

static long replace_timer(unsigned which, const struct itimerval *callers,
                          struct itimerval *callers_old)
{
    struct itimerval value = {0};
    struct alarm_setting setting;

    if (callers && posix_copy_in(&value, callers, sizeof value) < 0)
        return -EFAULT;
    if (which >= INTERVAL_TIMERS || !convert(&value.it_value, &setting.left) ||
        !convert(&value.it_interval, &setting.period))
        return -EINVAL;
    const struct alarm_setting old = setting_of(which);

    return set_timer(which, setting) ?: callers_old ? tell(old, callers_old) : 0;
}

static long set_seconds(unsigned seconds)
{
    const uint64_t left = setting_of(ITIMER_REAL).left;
    const uint64_t rounded = posix_add_times(left, POSIX_SECOND / 2) / POSIX_SECOND;

    return set_timer(ITIMER_REAL, (struct alarm_setting){0, (uint64_t)seconds * POSIX_SECOND})
               ?: (long)(rounded ?: left != 0);
}

POSIX_CALL(getitimer,
           (unsigned)a < INTERVAL_TIMERS ? tell(setting_of(a), (struct itimerval *)b) : -EINVAL);
POSIX_CALL(setitimer, replace_timer(a, (struct itimerval *)b, (struct itimerval *)c));
POSIX_CALL(alarm, set_seconds(a));
