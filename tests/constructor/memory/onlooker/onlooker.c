/* Counts the interrupts of a core that has run the changer's space, and now runs another. */
#include "../flags.h"
#include "kernel/abi/syscall.h"

static long interrupts(void)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS);
}

int main(void)
{
    /* It sets no timer while it waits, which would flush the TLB of the changer's thread here. */
    CHECK(shop_await() == 0);
    const long before = interrupts();

    flag(IS_COUNTING, 1);
    while (!flag(HAS_CHANGED, 0))
        continue;
    printf("interrupts=%ld\n", interrupts() - before);
    flag(IS_COUNTING, -1);
    return 0;
}
