/* Sleeps until each point of a fixed grid of times, and notes how late it woke up. */
#include <err.h>
#include <janus.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SECOND = 1000000000,
    /* The other components get going meanwhile. */
    WARM_UP = 20000000,
};

static uint64_t param(const char *name, uint64_t usual, uint64_t most)
{
    const char *text = getenv(name);
    char *end = NULL;
    uint64_t value = text ? strtoull(text, &end, 10) : usual;

    if ((text && *end) || value == 0 || value > most)
        errx(EXIT_FAILURE, "the param %s must be a whole number from 1 to %lu", name, most);
    return value;
}

static int compare(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

int main(void)
{
    uint64_t interval = param("interval_us", 100, 1000000) * 1000;
    size_t loops = param("loops", 1000, 100000000);
    uint64_t *latencies = calloc(loops, sizeof *latencies);
    uint64_t due = janus_now() + WARM_UP;

    if (!latencies)
        errx(EXIT_FAILURE, "%zu loops need more `memory`", loops);
    for (size_t i = 0; i < loops; i++, due += interval) {
        struct timespec time = {(time_t)(due / SECOND), (long)(due % SECOND)};

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
        latencies[i] = janus_now() - due;
    }
    qsort(latencies, loops, sizeof *latencies, compare);
    printf("%zu wake-ups, latency in ns: median %lu, 99th percentile %lu, maximum %lu\n", loops,
           latencies[loops / 2], latencies[(loops * 99 - 1) / 100], latencies[loops - 1]);
    free(latencies);
    return 0;
}
