/* Prints what a user would measure: a loop of known length, wake-ups, the date and random bytes. */
#include <patina.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

static __attribute__((noinline)) uint64_t time_loop(uint64_t turns)
{
    uint64_t start = janus_now();

    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    return janus_now() - start;
}

int main(void)
{
    uint64_t random = 0;

    time_loop(1);
    printf("a million instructions take %lu ns\n", time_loop(500001) - time_loop(1));
    for (int wake = 0; wake < 3; wake++) {
        uint64_t due = janus_now() + 100 * PATINA_SECOND;

        patina_sleep_until(due);
        uint64_t now = janus_now();
        printf("woke at %lu, %lu ns late\n", now, now - due);
    }
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return 1;
    printf("date %ld, random %lx\n", time(NULL), random);
    return 0;
}
