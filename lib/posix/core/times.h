/* Between callers' times and nanoseconds. */
#pragma once

#include <errno.h>
#include <time.h>

#include "platform.h"

enum {
    POSIX_MICROSECOND = 1000,
    POSIX_MILLISECOND = 1000000,
    POSIX_SECOND = 1000000000,
};

static inline uint64_t posix_add_times(uint64_t a, uint64_t b)
{
    return a < POSIX_FOREVER - b ? a + b : POSIX_FOREVER;
}

static inline bool posix_is_valid_time(const struct timespec *time)
{
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < POSIX_SECOND;
}

/* It saturates, one short of POSIX_FOREVER. */
static inline uint64_t posix_nanoseconds(const struct timespec *time)
{
    return (uint64_t)time->tv_sec < POSIX_FOREVER / POSIX_SECOND
               ? (uint64_t)time->tv_sec * POSIX_SECOND + time->tv_nsec
               : POSIX_FOREVER - 1;
}

static inline struct timespec posix_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / POSIX_SECOND),
                             (long)(nanoseconds % POSIX_SECOND)};
}

/* No span gives 0, the deadline of a call that must not wait. */
static inline uint64_t posix_deadline_after(uint64_t span)
{
    return span == 0 || span == POSIX_FOREVER ? span : posix_timeout_ends(span);
}

static inline uint64_t posix_span_of(int milliseconds)
{
    return milliseconds < 0 ? POSIX_FOREVER : (uint64_t)milliseconds * POSIX_MILLISECOND;
}

static inline uint64_t posix_deadline_in_milliseconds(int span)
{
    return posix_deadline_after(posix_span_of(span));
}
