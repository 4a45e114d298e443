/*
 * The date, which is CLOCK_REALTIME. In a system where some component may set it, a wait until a
 * date cannot be turned into a deadline once and for all.
 */
#pragma once

#include <time.h>

#include "lib/libc/services.h"

static inline bool is_date_clock(int clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
}

/* In nanoseconds since 1970: add janus_now for the date. */
static inline uint64_t janus_date_at_boot(void)
{
    return janus_self.settable_date ? *janus_self.settable_date : janus_self.date_at_boot;
}

/* The same time, if its clock may be set meanwhile; or else NULL. */
static inline const struct timespec *movable_date(int clock, const struct timespec *time)
{
    return janus_self.settable_date && is_date_clock(clock) ? time : NULL;
}

/* As sched_block, but it also ends when the date is set, or has been since the last such block. */
static inline long janus_block_watching_date(uint64_t deadline)
{
    return sched_wait_block_for(1ULL << 32 | CONSTRUCTOR_ID, 0, deadline);
}

bool janus_date_has_come(const struct timespec *date);

/* As sched_block, until a valid date. */
long janus_block_until_date(const struct timespec *date);

/* set_date.c: 0, -EPERM or -EINVAL. */
long janus_set_date(const struct timespec *date);
