/* Prints, in the role that its params give. */
#include <interfaces/sched.h>
#include <janus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 300,
    LONG_LINE_BYTES = 250,
    DEEP = 30,
};

static uint64_t nap = 100000;

static uint64_t sleep_a_while(void)
{
    static unsigned seed = 1;
    uint64_t deadline = janus_now() + nap + rand_r(&seed) % nap;

    while (janus_now() < deadline)
        sched_block(deadline);
    return deadline;
}

static _Noreturn void chatter(void)
{
    for (int line = 0;; line++)
        printf("%0*d\n", LONG_LINE_BYTES, line);
}

static int *volatile nowhere;

/* NOLINTNEXTLINE(misc-no-recursion): for a long report */
__attribute__((noinline)) static int crash(int depth)
{
    volatile int result = depth ? crash(depth - 1) : *nowhere;

    return result;
}

static int time_lines(void)
{
    uint64_t worst = 0;

    for (int round = 0; round < ROUNDS; round++) {
        sleep_a_while();
        uint64_t start = janus_now();
        printf("urgent line %03d\n", round);
        uint64_t taken = janus_now() - start;
        /* The first sets up the stream. */
        if (round && taken > worst)
            worst = taken;
    }
    printf("worst %lu\n", worst);
    /* The others never end. */
    return crash(0);
}

static _Noreturn void time_wake_ups(void)
{
    uint64_t worst = 0;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t deadline = sleep_a_while();
        uint64_t late = janus_now() - deadline;

        worst = late > worst ? late : worst;
        printf("urgent line %03d\n", round);
    }
    printf("worst %lu\n", worst);
    abort();
}

static _Noreturn void spin(void)
{
    for (;;)
        continue;
}

static void sleep_rounds(int rounds)
{
    while (rounds--)
        sleep_a_while();
}

static int say_last_words(void)
{
    sleep_rounds(ROUNDS);
    return puts("last words") < 0;
}

int main(void)
{
    const char *role = getenv("role");
    const char *own_nap = getenv("nap");

    if (own_nap)
        nap = strtoull(own_nap, NULL, 10);
    if (!strcmp(role, "wake"))
        time_wake_ups();
    if (!strcmp(role, "chatter"))
        chatter();
    if (!strcmp(role, "end"))
        return say_last_words();
    if (!strcmp(role, "spin") && !say_last_words())
        spin();
    if (!strcmp(role, "hog")) {
        sleep_rounds(ROUNDS / 2);
        spin();
    }
    return strcmp(role, "crash") ? time_lines() : crash(DEEP);
}
