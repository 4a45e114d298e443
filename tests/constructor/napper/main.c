/* Tells the usher when it will wake, and sleeps until then; `naps` times or once. */
#include <interfaces/sched.h>
#include <interfaces/store.h>
#include <interfaces/system.h>
#include <stdio.h>
#include <stdlib.h>

#include "../orders.h"

static void nap(void)
{
    uint64_t deadline = janus_now() + 50 * MILLISECOND;

    store_act(SLEEP, deadline, 0, 0);
    while (sched_block(deadline) == 0)
        continue;
}

int main(void)
{
    const char *naps = getenv("naps");
    uint64_t total = 0, left = 0;

    for (long done = 0; naps && done < strtol(naps, NULL, 10); done++) {
        nap();
        system_memory(&total, &left);
    }
    nap();
    return getenv("says") && puts(getenv("says")) < 0;
}
