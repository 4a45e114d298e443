/* Needs each core's timer, interrupts between cores, and switches of page tables. */
#include <interfaces/adder.h>
#include <janus.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    MOST_CORES = 8,
    ROUNDS = 4,
    NAP_MICROSECONDS = 500,
    /* More than any screen has rows. */
    LINES = 100,
};

static void *work(void *core)
{
    uint64_t total = 0;

    CHECK(janus_core() == (uint64_t)core);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t before = janus_now();

        CHECK(usleep(NAP_MICROSECONDS) == 0);
        CHECK(janus_now() - before >= NAP_MICROSECONDS * 1000ULL);
        CHECK(adder_add(3, &total) == 0 && total == 3 * round);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[MOST_CORES];
    uint64_t count = 0;

    for (; count < MOST_CORES && janus_create_threads_on(count) == 0; count++)
        CHECK(pthread_create(&threads[count], NULL, work, (void *)count) == 0);
    for (uint64_t i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    for (int line = 0; line < LINES; line++)
        printf("%d\n", line);
    for (int character = '!'; character <= '~'; character++)
        putchar(character);
    printf("\n\u00e9\tworked on %lu cores at %ld\n", count, (long)time(NULL));
    return 0;
}
