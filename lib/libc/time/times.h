/* Times as Linux passes them, and as nanoseconds. What is too large becomes JANUS_FOREVER. */
#pragma once

#include <janus.h>
#include <stdbool.h>
#include <time.h>

enum {
    SECOND = 1000000000,
};

static inline bool is_valid_time(const struct timespec *time)
{
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

static inline uint64_t add_saturating(uint64_t first, uint64_t second)
{
    uint64_t sum;

    return __builtin_add_overflow(first, second, &sum) ? JANUS_FOREVER : sum;
}

static inline uint64_t to_nanoseconds(const struct timespec *time)
{
    uint64_t whole;

    if (__builtin_mul_overflow(time->tv_sec, SECOND, &whole))
        return JANUS_FOREVER;
    return add_saturating(whole, time->tv_nsec);
}

static inline struct timespec to_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

/* Negative ids name the CPU clocks of other threads and processes. */
static inline bool is_cpu_clock(int clock)
{
    return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

/* The thread whose CPU clock has that negative id: 0 for the caller, -1 for none. */
static inline int thread_of_clock(int clock)
{
    return clock < 0 && clock & 4 ? ~(clock >> 3) : -1;
}

/* As pthread_getcpuclockid makes it. */
static inline int cpu_clock_of(int tid)
{
    return (-tid - 1) * 8 + 6;
}
