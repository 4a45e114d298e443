/* Threads with priorities, and a note of the order in which they act. */
#pragma once

#include <patina.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/lib/libc/threads/crowd.h"

#define MS PATINA_MILLISECOND
#define FOREVER JANUS_FOREVER
#define NO_WAIT PATINA_NO_WAIT

static inline uint64_t in(uint64_t span)
{
    return janus_now() + span;
}

static inline void spin_for(uint64_t span)
{
    for (uint64_t end = in(span); janus_now() < end;)
        continue;
}

static inline long must(long status)
{
    if (status < 0)
        (void)fprintf(stderr, "refused: %s\n", janus_strerror(status));
    CHECK(status >= 0);
    return status;
}

static inline long parameter(const char *name)
{
    const char *text = getenv(name);

    return text ? strtol(text, NULL, 10) : must(-ENOENT);
}

static inline void run_at(int priority)
{
    CHECK(pthread_setschedprio(pthread_self(), priority) == 0);
}

static inline pthread_t start_at(int priority, void *(*function)(void *), long argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 10);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
    pthread_attr_setschedparam(&attributes, &(struct sched_param){.sched_priority = priority});
    CHECK(pthread_create(&thread, &attributes, function, (void *)argument) == 0);
    return thread;
}

static inline long result_of(pthread_t thread)
{
    return (long)finish(thread);
}

static inline long send_number(patina_handle channel, long number, uint64_t deadline)
{
    return patina_channel_send(channel, &number, sizeof(number), deadline);
}

/* The number, or the error. */
static inline long receive_number(patina_handle channel, uint64_t deadline)
{
    long number = 0;
    long length = patina_channel_receive(channel, &number, sizeof(number), deadline);

    CHECK(length < 0 || length == sizeof(number));
    return length < 0 ? length : number;
}

/* For an operation that is given `end` as its deadline. */
#define CHECK_TIMES_OUT(operation)                                                                 \
    do {                                                                                           \
        uint64_t end = in(2 * MS);                                                                 \
        CHECK((operation) == -ETIMEDOUT && janus_now() >= end);                                    \
    } while (0)
