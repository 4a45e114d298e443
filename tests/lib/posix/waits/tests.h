/* Plain POSIX, so that the same program shows on Linux that its expectations are right. */
#pragma once

#include "tests/lib/posix/threads.h"

intptr_t join(pthread_t thread);

void test_streams(void);
void test_signals(void);
void test_readiness(void);
void test_passing(void);
