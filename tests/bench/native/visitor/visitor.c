/* With the param `reads`, it reads what is not its own. Without, it stays until the test ends. */
#include <interfaces/keeper.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gates/state.h"
#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"
#include "tests/bench/native/rights.h"

static volatile uint32_t turns;

/* Only the timer can take the CPU from it. Whether a vector register's upper half lasted. */
static void *take_turns(void *parity)
{
    uint64_t own = 0x1234 + (uint64_t)parity;
    uint64_t found = own;

    for (uint32_t turn = (uint64_t)parity; turn < 6 && found == own; turn += 2) {
        __asm__ volatile("vmovq %1, %%xmm7; vinsertf128 $1, %%xmm7, %%ymm7, %%ymm7;"
                         "1: cmp %2, %3; jne 1b;"
                         "vextractf128 $1, %%ymm7, %%xmm7; vmovq %%xmm7, %0"
                         : "=r"(found)
                         : "r"(own), "r"(turn), "m"(turns)
                         : "xmm7", "cc");
        turns++;
    }
    puts(found == own ? "kept its vectors" : "lost its vectors");
    return NULL;
}

int main(void)
{
    const char *target = getenv("reads");
    uint32_t keepers = 0;
    uint64_t secret = 0;
    pthread_t other;

    setlinebuf(stdout);
    if (keeper_describe(&keepers, &secret) || !secret)
        return 1;
    printf("own rights %x, the keeper's %x\n", read_rights(), keepers);
    if (target)
        return (int)*(volatile uint64_t *)(strcmp(target, "keeper") ? DCBS_ADDRESS : secret);

    if (pthread_create(&other, NULL, take_turns, (void *)1))
        return 1;
    take_turns(NULL);
    pthread_join(other, NULL);
    usleep(1000);
    printf("interrupts %ld\n", kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS));
    sleep(600);
    return 0;
}
