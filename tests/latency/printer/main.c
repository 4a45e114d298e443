/* Prints, in the role that its params give. */
#include <interfaces/sched.h>
#include <janus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 300,
    LONG_LINE_BYTES = 250,
    SHORTEST_SLEEP = 100000,
    SLEEP_SPREAD = 100000,
    DEEP = 30,
};

static void sleep_a_while(void)
{
    static unsigned seed = 1;
    uint64_t deadline = janus_now() + SHORTEST_SLEEP + rand_r(&seed) % SLEEP_SPREAD;

    while (janus_now() < deadline)
        sched_block(deadline);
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

static _Noreturn void print_and_spin(void)
{
    for (int round = 0; round < ROUNDS; round++)
        sleep_a_while();
    puts("last words");
    for (;;)
        continue;
}

int main(void)
{
    const char *role = getenv("role");

    if (!strcmp(role, "chatter"))
        chatter();
    if (!strcmp(role, "spin"))
        print_and_spin();
    return strcmp(role, "crash") ? time_lines() : crash(DEEP);
}
