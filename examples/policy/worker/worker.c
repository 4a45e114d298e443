/* Spins for a while, and says how much of that time it had the CPU. */
#include <interfaces/sched.h>
#include <stdio.h>

enum {
    START = 500000000,
    LENGTH = 80000000,
    /* Between two looks at the clock, only another thread's turn takes this long. */
    GAP = 200000,
};

int main(void)
{
    uint64_t own = 0;

    while (janus_now() < START)
        sched_block(START);
    for (uint64_t before = janus_now(), now = before; now < START + LENGTH; before = now) {
        for (volatile int spin = 0; spin < 1000; spin++)
            continue;
        now = janus_now();
        own += now - before < GAP ? now - before : 0;
    }
    printf("had %.0f%% of the CPU\n", 100.0 * (double)own / LENGTH);
    return 0;
}
