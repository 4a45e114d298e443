#include <errno.h>
#include <interfaces/bystander.h>
#include <interfaces/sched.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/kernel/dice.h"

static uint64_t most_calls_per_round;
static volatile uint64_t canary[512] __attribute__((aligned(4096)));
static _Atomic uint64_t calls_at_last_round;
static _Atomic uint64_t calls_made;
static _Atomic int verdict;
static atomic_flag has_heard_from[2];

/* At the fuzzers' priority, so it runs only as long as round robin works. */
static void *guard(void *unused)
{
    for (;;) {
        uint64_t dice = 0;

        for (size_t i = 0; i < COUNT(canary); i++) {
            if (canary[i] != roll(&dice))
                verdict = -EFAULT;
        }
        calls_at_last_round = calls_made;
        sched_yield_now();
    }
    return unused;
}

void janus_init(void)
{
    uint64_t dice = 0;
    pthread_t thread;

    most_calls_per_round = strtoull(getenv("most_calls_per_round"), NULL, 0);
    for (size_t i = 0; i < COUNT(canary); i++)
        canary[i] = roll(&dice);
    if (pthread_create(&thread, NULL, guard, NULL) != 0)
        exit(EXIT_FAILURE);
}

long serve_bystander_canary(uint64_t *address)
{
    *address = (uint64_t)canary;
    return 0;
}

long serve_bystander_count(uint64_t password, uint64_t calls)
{
    if (password != BYSTANDER_PASSWORD)
        return 0;
    if (!atomic_flag_test_and_set(&has_heard_from[janus_core()]))
        printf("calls come from core %u\n", janus_core());
    uint64_t before = calls_at_last_round;
    if ((calls_made += calls) - before > most_calls_per_round)
        verdict = -ETIMEDOUT;
    return 0;
}

long serve_bystander_complain(uint64_t password, uint64_t number, uint64_t result)
{
    if (password == BYSTANDER_PASSWORD) {
        printf("system call %#lx gave %ld\n", number, (long)result);
        verdict = -EFAULT;
    }
    return 0;
}

long serve_bystander_progress(uint64_t *calls)
{
    *calls = calls_made;
    return verdict;
}
