/* Plain POSIX, so that the same program shows on Linux that its expectations are right. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "tests/lib/libc/check.h"

/* On the next of the component's cores. */
pthread_t start(void *(*function)(void *), intptr_t argument);
intptr_t join(pthread_t thread);

void test_streams(void);
void test_signals(void);
void test_readiness(void);
void test_passing(void);
