/* A mutex's type, which pthread_mutex_init copies from its attributes. */
#pragma once

#include <errno.h>
#include <sched.h>

/* The first three are musl's. */
enum {
    KIND = 3,
    IS_ROBUST = 4,
    ASKS_TO_INHERIT = 8,
    IS_PROTECTED = 16,
    CEILING_SHIFT = 8,
    CEILING = 63 << CEILING_SHIFT, /* 0 until it is set, which means the highest */
};

static inline int ceiling_in(unsigned type)
{
    return type & CEILING ? (int)(type & CEILING) >> CEILING_SHIFT
                          : sched_get_priority_max(SCHED_FIFO);
}

static inline int with_ceiling(unsigned type, int ceiling)
{
    return (int)(type & ~CEILING) | ceiling << CEILING_SHIFT;
}

static inline int check_ceiling(int ceiling)
{
    if (ceiling < sched_get_priority_min(SCHED_FIFO))
        return EINVAL;
    return ceiling > sched_get_priority_max(SCHED_FIFO) ? EINVAL : 0;
}
