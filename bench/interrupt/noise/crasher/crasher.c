/* Asks much of the constructor, has its server fault, and faults deep in its own stack. */
#include <err.h>
#include <interfaces/depot.h>
#include <patina.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    THREADS = 4,
    LINES = 4,
    LINE_BYTES = 240,
    DEPTH = 30,
};

static volatile char table[16 * MIB];
static void *volatile heap;

/* An exit restarts nothing, so the meter then misses its faults. */
static void require(bool holds, const char *what)
{
    if (!holds)
        errx(EXIT_FAILURE, "cannot %s", what);
}

static void *rest(void *unused)
{
    patina_sleep_until(JANUS_FOREVER);
    return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion): for the longest report. */
static __attribute__((noinline)) void fault_below(int depth)
{
    if (depth)
        fault_below(depth - 1);
    else if (table[0] == 0)
        abort();
    table[depth]++;
}

void janus_init(void)
{
    struct janus_region window, source, large;
    pthread_t thread;

    heap = malloc(8UL * MIB);
    require(heap, "allocate");
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&thread, NULL, rest, NULL) == 0, "make a thread");
    require(depot_share(1, &window) >= 0 && depot_share(2UL * MIB, &source) >= 0 &&
                depot_share(8UL * MIB, &large) >= 0,
            "share");
    require(depot_cover(window.id, source.id) == 0, "cover");
    for (int i = 0; i < LINES; i++)
        printf("%0*d\n", LINE_BYTES, i);
    depot_crash();
    fault_below(DEPTH);
}
