#include "readings.h"

#include <sys/time.h>
#include <sys/timex.h>

#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"

/* A negative id has the complement of a pid above these bits. */
enum {
    MEASURE_BITS = 3, /* with or without the kernel's time, which are all the same here */
    NO_MEASURE = 3,
    OF_TASK = 4,
    PID_SHIFT = 3,
};

static long find_cpu_clock(pid_t id, bool is_of_task, struct clock *clock)
{
    struct task *task = id ? process_find_task(id) : current_task();

    if (is_of_task) {
        *clock = (struct clock){.kind = TASK_TIME, .process = current_process(), .task = task};
        return task && task->process == current_process() ? 0 : -EINVAL;
    }
    *clock = (struct clock){.kind = PROCESS_TIME,
                            .process = task == current_task() ? task->process : process_find(id)};
    return clock->process ? 0 : -EINVAL;
}

long clock_find(clockid_t id, struct clock *clock)
{
    if (id < 0)
        return (id & MEASURE_BITS) == NO_MEASURE
                   ? -EINVAL
                   : find_cpu_clock(~(id >> PID_SHIFT), id & OF_TASK, clock);
    *clock = (struct clock){
        .is_only_read = id == CLOCK_MONOTONIC_RAW || id == CLOCK_MONOTONIC_COARSE ||
                        id == CLOCK_REALTIME_COARSE,
        .wakes_machine = id == CLOCK_REALTIME_ALARM || id == CLOCK_BOOTTIME_ALARM,
    };
    switch (id) {
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID:
        return find_cpu_clock(0, id == CLOCK_THREAD_CPUTIME_ID, clock);
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI:
        clock->kind = DATE;
        return 0;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM:
        return 0;
    default:
        return -EINVAL;
    }
}

uint64_t clock_read(const struct clock *clock)
{
    switch (clock->kind) {
    case DATE:
        return posix_date();
    case PROCESS_TIME:
        return process_cpu_time(clock->process);
    case TASK_TIME:
        return task_cpu_time(clock->task);
    default:
        return posix_now();
    }
}

long clock_copy_time_in(uint64_t *nanoseconds, const struct timespec *callers)
{
    struct timespec time;

    if (posix_copy_in(&time, callers, sizeof time) < 0)
        return -EFAULT;
    *nanoseconds = posix_nanoseconds(&time);
    return posix_is_valid_time(&time) ? 0 : -EINVAL;
}

long clock_copy_time_out(struct timespec *callers, uint64_t nanoseconds)
{
    const struct timespec time = posix_timespec(nanoseconds);

    return posix_copy_out(callers, &time, sizeof time);
}

static long tell_time(clockid_t id, struct timespec *callers)
{
    struct clock clock;

    return clock_find(id, &clock) ?: clock_copy_time_out(callers, clock_read(&clock));
}

static long tell_resolution(clockid_t id, struct timespec *callers)
{
    struct clock clock;

    return clock_find(id, &clock) ?: callers ? clock_copy_time_out(callers, 1) : 0;
}

static struct timeval date_in_microseconds(void)
{
    const struct timespec date = posix_timespec(posix_date());

    return (struct timeval){date.tv_sec, date.tv_nsec / POSIX_MICROSECOND};
}

static long tell_date(struct timeval *callers, struct timezone *callers_zone)
{
    const struct timeval date = date_in_microseconds();

    if (callers && posix_copy_out(callers, &date, sizeof date) < 0)
        return -EFAULT;
    return callers_zone ? posix_copy_out(callers_zone, &(struct timezone){0}, sizeof *callers_zone)
                        : 0;
}

static long tell_seconds(time_t *callers)
{
    const time_t seconds = (time_t)(posix_date() / POSIX_SECOND);

    return callers && posix_copy_out(callers, &seconds, sizeof seconds) < 0 ? -EFAULT : seconds;
}

/* The date is the whole machine's, so no tenant may set it. */
static long refuse_time(clockid_t id, const struct timespec *callers)
{
    struct clock clock;
    uint64_t time;

    if (id > CLOCK_REALTIME)
        return -EINVAL;
    return clock_copy_time_in(&time, callers) ?: clock_find(id, &clock) ?: -EPERM;
}

static long refuse_date(const struct timeval *callers)
{
    struct timeval date = {0};

    if (callers && posix_copy_in(&date, callers, sizeof date) < 0)
        return -EFAULT;
    return date.tv_sec < 0 || (uint64_t)date.tv_usec >= POSIX_SECOND / POSIX_MICROSECOND ? -EINVAL
                                                                                         : -EPERM;
}

/* What Linux says of a clock that no daemon has adjusted. */
static long tell_adjustment(clockid_t id, struct timex *callers)
{
    struct clock clock;
    struct timex state;

    if (posix_copy_in(&state, callers, sizeof state) < 0)
        return -EFAULT;
    if (id != CLOCK_REALTIME)
        return clock_find(id, &clock) ?: -EOPNOTSUPP;
    if (state.modes && state.modes != ADJ_OFFSET_SS_READ)
        return -EPERM;
    state = (struct timex){.modes = state.modes,
                           .maxerror = 16000000,
                           .esterror = 16000000,
                           .status = STA_UNSYNC,
                           .constant = 2,
                           .precision = 1,
                           .tolerance = 500 << 16,
                           .time = date_in_microseconds(),
                           .tick = 10000};
    return posix_copy_out(callers, &state, sizeof state) ?: TIME_ERROR;
}

POSIX_CALL(clock_gettime, tell_time((clockid_t)a, (struct timespec *)b));
POSIX_CALL(clock_getres, tell_resolution((clockid_t)a, (struct timespec *)b));
POSIX_CALL(gettimeofday, tell_date((struct timeval *)a, (struct timezone *)b));
POSIX_CALL(time, tell_seconds((time_t *)a));
POSIX_CALL(clock_settime, refuse_time((clockid_t)a, (struct timespec *)b));
POSIX_CALL(settimeofday, refuse_date((struct timeval *)a));
POSIX_CALL(adjtimex, tell_adjustment(CLOCK_REALTIME, (struct timex *)a));
POSIX_CALL(clock_adjtime, tell_adjustment((clockid_t)a, (struct timex *)b));
