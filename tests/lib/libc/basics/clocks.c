#include <janus.h>
#include <poll.h>
#include <string.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "suites.h"
#include "tests/lib/libc/check.h"

static const uint64_t MILLISECOND = 1000000, SECOND = 1000000000;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;

    CHECK(clock_gettime(clock, &time) == 0);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void clocks(void)
{
    uint64_t before = janus_now(), monotonic = read_clock(CLOCK_MONOTONIC);
    struct timespec unused;
    char text[32];

    CHECK(before <= monotonic && monotonic <= janus_now());
    CHECK_FAILS(clock_gettime(77, &unused), EINVAL);
    CHECK(strftime(text, sizeof(text), "%F %T %Z", localtime(&(time_t){1000000000})) > 0);
    CHECK(strcmp(text, "2001-09-09 01:46:40 UTC") == 0);
    printf("the date is %ld\n", (long)time(NULL));
}

static void sleeps(void)
{
    uint64_t start = janus_now();

    CHECK(usleep(3000) == 0 && janus_now() >= start + 3 * MILLISECOND);
    start = janus_now();
    CHECK(poll(NULL, 0, 3) == 0 && janus_now() >= start + 3 * MILLISECOND);
    start = janus_now();
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 3000}) == 0);
    CHECK(janus_now() >= start + 3 * MILLISECOND);

    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_MONOTONIC; clock++) {
        uint64_t end = read_clock(clock) + 3 * MILLISECOND;
        struct timespec time = {(time_t)(end / SECOND), (long)(end % SECOND)};

        CHECK(clock_nanosleep(clock, TIMER_ABSTIME, &time, NULL) == 0 && read_clock(clock) >= end);
        CHECK(clock_nanosleep(clock, TIMER_ABSTIME, &(struct timespec){0}, NULL) == 0);
    }
    CHECK_FAILS(nanosleep(&(struct timespec){0, 1000000000}, NULL), EINVAL);
    CHECK_FAILS(nanosleep(&(struct timespec){-1, 0}, NULL), EINVAL);
}

void run_time_checks(void)
{
    RUN(clocks);
    RUN(sleeps);
}
