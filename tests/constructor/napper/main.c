/* Tells the usher when it will wake, sleeps until then, and ends. */
#include <interfaces/sched.h>
#include <interfaces/store.h>
#include <stdio.h>
#include <stdlib.h>

#include "../orders.h"

int main(void)
{
    uint64_t deadline = janus_now() + 50 * MILLISECOND;

    store_act(SLEEP, deadline, 0, 0);
    while (sched_block(deadline) == 0)
        continue;
    return getenv("says") && puts(getenv("says")) < 0;
}
