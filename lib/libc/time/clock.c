/* Clocks and sleeps. Every clock but the CPU clocks is janus_now plus its origin. */
#include <errno.h>
#include <time.h>

#include "date.h"
#include "lib/libc/linux.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "times.h"

#pragma weak janus_cpu_time
#pragma weak janus_set_date

/* What the clock read at boot, in nanoseconds, or -EINVAL. */
static long origin_of(int clock)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
        return (long)janus_date_at_boot();
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME:
        return 0;
    default:
        return -EINVAL;
    }
}

static long read_cpu_clock(int clock, uint64_t *time)
{
    return janus_cpu_time ? janus_cpu_time(clock, time) : -ENOSYS;
}

long janus_deadline_after(const struct timespec *span, uint64_t *deadline)
{
    if (span && !is_valid_time(span))
        return -EINVAL;
    *deadline = span ? add_saturating(janus_now(), to_nanoseconds(span)) : JANUS_FOREVER;
    return 0;
}

long janus_deadline_at(int clock, const struct timespec *time, uint64_t *deadline)
{
    long origin = origin_of(clock);

    if (origin < 0 || time->tv_nsec < 0 || time->tv_nsec >= SECOND)
        return -EINVAL;
    const uint64_t wanted = time->tv_sec < 0 ? 0 : to_nanoseconds(time);

    if (wanted == JANUS_FOREVER)
        *deadline = JANUS_FOREVER;
    else
        *deadline = wanted < (uint64_t)origin ? 0 : wanted - origin;
    return 0;
}

bool janus_date_has_come(const struct timespec *date)
{
    return date->tv_sec < 0 || janus_date_at_boot() + janus_now() >= to_nanoseconds(date);
}

long janus_block_until_date(const struct timespec *date)
{
    uint64_t deadline = 0;

    janus_deadline_at(CLOCK_REALTIME, date, &deadline);
    const long status = janus_block_watching_date(deadline);

    return status == -ETIMEDOUT && !janus_date_has_come(date) ? 0 : status;
}

static long get_cpu_time(int clock, struct timespec *time)
{
    uint64_t nanoseconds = 0;
    long status = read_cpu_clock(clock, &nanoseconds);

    if (status == 0)
        *time = to_timespec(nanoseconds);
    return status;
}

long janus_linux_clock_gettime(int clock, struct timespec *time)
{
    long origin = origin_of(clock);

    if (origin < 0)
        return is_cpu_clock(clock) ? get_cpu_time(clock, time) : origin;
    *time = to_timespec(origin + janus_now());
    return 0;
}

long janus_linux_clock_getres(int clock, struct timespec *resolution)
{
    struct timespec unused;
    long status = janus_linux_clock_gettime(clock, &unused);

    if (status == 0 && resolution)
        *resolution = to_timespec(1);
    return status;
}

long janus_linux_clock_settime(int clock, const struct timespec *time)
{
    if (clock < 0 && janus_linux_clock_getres(clock, NULL) == 0)
        return -EPERM;
    if (clock != CLOCK_REALTIME || !is_valid_time(time))
        return -EINVAL;
    return janus_set_date ? janus_set_date(time) : -EPERM;
}

static long sleep_until_date(const struct timespec *date)
{
    long status = 0;

    while (!janus_date_has_come(date)) {
        if (status == -EINTR || is_interrupted())
            return -EINTR;
        status = janus_block_until_date(date);
    }
    return 0;
}

/* It also ends early when a component that the thread works for has died. */
long janus_linux_sleep(int clock, int flags, const struct timespec *time, struct timespec *left)
{
    bool absolute = time && flags & TIMER_ABSTIME;
    uint64_t deadline, now;

    if (is_cpu_clock(clock))
        return -ENOTSUP;
    if (origin_of(clock) < 0 || (time && !is_valid_time(time)))
        return -EINVAL;
    if (absolute && movable_date(clock, time))
        return sleep_until_date(time);
    long status = absolute ? janus_deadline_at(clock, time, &deadline)
                           : janus_deadline_after(time, &deadline);
    if (status < 0)
        return status;

    while ((now = janus_now()) < deadline && status != -EINTR && !is_interrupted())
        status = sched_block(deadline);
    if (now >= deadline)
        return 0;
    if (left && !absolute)
        *left = to_timespec(deadline - now);
    return -EINTR;
}
