/* An urgent thread that needs the constructor itself. Prints what its slowest rounds took. */
#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 2000,
    SHORTEST_SLEEP = 10000,
    SLEEP_SPREAD = 30000,
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

int main(void)
{
    const uint64_t page = janus_self.base + HEAP_AREA + (1UL << 30);
    uint64_t worst_wake = 0, worst_request = 0;
    unsigned seed = 1;

    /* The first page takes page-table nodes too. */
    if (system_map(page, 1) < 0)
        return 1;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t deadline = janus_now() + SHORTEST_SLEEP + rand_r(&seed) % SLEEP_SPREAD;

        while (janus_now() < deadline)
            sched_block(deadline);
        uint64_t woken = janus_now();
        if (system_map(page + round * PAGE_BYTES, 1) < 0)
            return 1;
        worst_request = larger(worst_request, janus_now() - woken);
        worst_wake = larger(worst_wake, woken - deadline);
    }
    printf("worst wake-up %lu, worst request %lu\n", worst_wake, worst_request);
    return 0;
}
