/* What the checks of signals, timers and cancellation have in common. */
#pragma once

#include <janus.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

extern atomic_int handled;
extern _Atomic pthread_t handled_by;
extern siginfo_t last_signal;

/* Installs a handler that fills in the above, and sets `handled` to 0. */
void catch_signal(int number, int flags);

sigset_t only(int number);
void mask(int how, int number);

/* On the component's last core. It returns once the thread has called `announce`. */
pthread_t start(void *(*function)(void *), void *argument);
void announce(void);
void *join(pthread_t thread);

#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    usleep(200)

void run_thread_checks(void);
void run_queue_checks(void);
void run_timer_checks(void);
void run_cancellation_checks(void);
