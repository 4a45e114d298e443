/* Clocks and sleeps. Every clock is janus_now plus a fixed number of seconds. */
#include <errno.h>
#include <time.h>

#include "linux.h"
#include "services.h"
#include "thread_state.h"

enum {
    SECOND = 1000000000,
};

/* What the clock read at boot, in seconds, or -EINVAL. Nobody accounts for CPU time. */
static long origin_of(int clock)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
        return (long)janus_self.boot_unix_seconds;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME:
        return 0;
    default:
        return -EINVAL;
    }
}

static struct timespec to_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

static bool is_valid(const struct timespec *time)
{
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

static uint64_t add_saturating(uint64_t start, uint64_t seconds, uint64_t nanoseconds)
{
    uint64_t sum;

    if (__builtin_mul_overflow(seconds, SECOND, &sum) ||
        __builtin_add_overflow(sum, start + nanoseconds, &sum))
        return JANUS_FOREVER;
    return sum;
}

long janus_deadline_after(const struct timespec *span, uint64_t *deadline)
{
    if (span && !is_valid(span))
        return -EINVAL;
    *deadline = span ? add_saturating(janus_now(), span->tv_sec, span->tv_nsec) : JANUS_FOREVER;
    return 0;
}

long janus_deadline_at(int clock, const struct timespec *time, uint64_t *deadline)
{
    long origin = origin_of(clock);

    if (origin < 0 || time->tv_nsec < 0 || time->tv_nsec >= SECOND)
        return -EINVAL;
    *deadline = time->tv_sec < origin ? 0 : add_saturating(0, time->tv_sec - origin, time->tv_nsec);
    return 0;
}

long janus_linux_clock_gettime(int clock, struct timespec *time)
{
    long origin = origin_of(clock);

    if (origin < 0)
        return origin;
    *time = to_timespec(janus_now());
    time->tv_sec += origin;
    return 0;
}

long janus_linux_clock_getres(int clock, struct timespec *resolution)
{
    if (origin_of(clock) < 0)
        return -EINVAL;
    if (resolution)
        *resolution = to_timespec(1);
    return 0;
}

/* Ends early only for pthread_cancel, or when a component that the thread works for has died. */
long janus_linux_sleep(int clock, int flags, const struct timespec *time, struct timespec *left)
{
    bool absolute = time && flags & TIMER_ABSTIME;
    uint64_t deadline;

    if (origin_of(clock) < 0 || (time && !is_valid(time)))
        return -EINVAL;
    long status = absolute ? janus_deadline_at(clock, time, &deadline)
                           : janus_deadline_after(time, &deadline);
    if (status < 0)
        return status;

    for (uint64_t now = janus_now(); now < deadline; now = janus_now()) {
        if (status == -EINTR || is_cancelled()) {
            if (left && !absolute)
                *left = to_timespec(deadline - now);
            return -EINTR;
        }
        status = sched_block(deadline);
    }
    return 0;
}
