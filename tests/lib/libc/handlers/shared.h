/* A plain POSIX program, which must print the same on Linux and on Janus. */
#pragma once

#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    OTHER_STACK_BYTES = 32768,
};

typedef void handler(int, siginfo_t *, void *);

void catch_signal(int number, handler *function, int flags);
void mask(int how, int number);
void use_other_stack(void *stack);

/* On Janus, on the component's last core. */
pthread_t start(void *(*function)(void *));
void *join(pthread_t thread);

static inline greg_t *registers_of(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

void run_faults(void);
void run_registers(void);
void run_interruptions(void);
