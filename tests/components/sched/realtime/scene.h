/* For components that run under `-icount shift=0`, where an instruction takes one nanosecond. */
#pragma once

#include <interfaces/sched.h>
#include <pthread.h>
#include <string.h>

#include "tests/lib/libc/check.h"

#define US 1000ULL
#define MS 1000000ULL

/* Uses that much CPU time, however often it is preempted. */
static inline void work(uint64_t nanoseconds)
{
    uint64_t rounds = nanoseconds / 2 + 1;

    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

static inline void sleep_until(uint64_t time)
{
    while (janus_now() < time)
        sched_block(time);
}

static inline uint64_t number(const char *param)
{
    const char *text = getenv(param);

    return text ? strtoull(text, NULL, 10) : 0;
}

static inline bool is(const char *param, const char *value)
{
    const char *text = getenv(param);

    return text && strcmp(text, value) == 0;
}

static inline pthread_t spawn(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void take_priority(uint32_t priority)
{
    CHECK(sched_set_priority(janus_thread(), priority) == 0);
}
