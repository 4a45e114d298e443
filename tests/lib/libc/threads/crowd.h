#pragma once

#include <pthread.h>

#include "tests/lib/libc/check.h"

enum {
    CROWD = 4,
};

static inline pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void *finish(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline void run_crowd(void *(*function)(void *), void *argument)
{
    pthread_t threads[CROWD];

    for (int i = 0; i < CROWD; i++)
        threads[i] = start(function, argument);
    for (int i = 0; i < CROWD; i++)
        finish(threads[i]);
}

void run_lock_checks(void);
void run_wait_checks(void);
