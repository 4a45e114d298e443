/* Makes rendezvous with the component "server", checks each answer, and says what they cost. */
#include <err.h>
#include <interfaces/l4ipc.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"

enum {
    ROUND_TRIPS = 10000,
};

static __attribute__((noinline)) void call_often(uint32_t server)
{
    for (uint64_t round = 0; round < ROUND_TRIPS; round++) {
        uint64_t sum = 0;
        uint64_t difference = 0;
        long status = l4ipc_call(server, round, 1, &sum, &difference);

        if (status < 0)
            errx(EXIT_FAILURE, "the call failed: %s", janus_strerror(status));
        if (sum != round + 1 || difference != round - 1)
            errx(EXIT_FAILURE, "the answer in round %lu is wrong", round);
    }
}

static long count(enum counter counter)
{
    long value = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, counter);

    if (value < 0)
        errx(EXIT_FAILURE, "it needs grants = [\"counters\"]");
    return value;
}

int main(void)
{
    uint32_t server = janus_find("server");

    call_often(server);
    long calls = count(COUNTER_CALLS);
    long dispatches = count(COUNTER_DISPATCHES);
    uint64_t start = __builtin_ia32_rdtsc();
    call_often(server);
    uint64_t ticks = __builtin_ia32_rdtsc() - start;
    calls = count(COUNTER_CALLS) - calls;
    dispatches = count(COUNTER_DISPATCHES) - dispatches;
    printf("a round trip takes %lu ticks, %ld kernel calls and %ld kernel dispatches\n",
           ticks / ROUND_TRIPS, (calls + ROUND_TRIPS / 2) / ROUND_TRIPS,
           (dispatches + ROUND_TRIPS / 2) / ROUND_TRIPS);
    return 0;
}
