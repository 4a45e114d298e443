/* For each packet to its port, prints the free memory, and the kernel calls since its last line. */
#include <err.h>
#include <interfaces/control.h>
#include <interfaces/nic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/patina/counters.h"

int main(void)
{
    struct janus_region region;

    if (nic_share(NIC_RECORD_HEADER + NIC_MTU, &region) < 0)
        errx(EXIT_FAILURE, "cannot share memory with the NIC manager");
    puts("waiting");
    for (long before = calls_so_far();;) {
        uint64_t free_bytes = 0;

        if (nic_receive(region.id, 0, region.size, JANUS_FOREVER) <= 0)
            continue;
        long calls = calls_so_far() - before;
        control_free_memory(&free_bytes);
        printf("calls=%ld free=%lu\n", calls, free_bytes);
        before = calls_so_far();
    }
}
