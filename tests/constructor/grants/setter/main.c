/* Sets the date back by an hour, and three seconds later to 2090. */
#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static int set(clockid_t clock, time_t seconds, long nanoseconds)
{
    return clock_settime(clock, &(struct timespec){seconds, nanoseconds}) < 0 ? errno : 0;
}

int main(void)
{
    CHECK(set(CLOCK_MONOTONIC, 1000, 0) == EINVAL);
    CHECK(set(CLOCK_REALTIME, 1000, 1000000000) == EINVAL);
    CHECK(set(CLOCK_REALTIME, 0, 0) == EINVAL);
    CHECK(set(CLOCK_REALTIME, 9000000000, 0) == EINVAL);
    CHECK(set(CLOCK_REALTIME, time(NULL) - 3600, 0) == 0);
    sleep(3);
    CHECK(set(CLOCK_REALTIME, 3786912000, 500000000) == 0);
    puts("set");
}
