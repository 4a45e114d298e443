/* For programs that run on Linux and on Janus. It needs _GNU_SOURCE. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdint.h>

#include "tests/lib/libc/check.h"

#if __has_include(<interfaces/sched.h>)
#include <janus.h>
#else
#define janus_create_threads_on(core) ((void)(core), 0)
#endif

/* On the next of the component's cores. */
static inline pthread_t start(void *(*function)(void *), intptr_t argument)
{
    static unsigned started;
    cpu_set_t cores;
    pthread_t thread;

    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0);
    CHECK(janus_create_threads_on(++started % CPU_COUNT(&cores)) == 0);
    CHECK(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}
