/* What the shipped services for operators have in common. Times are in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    MILLISECOND = 1000000,
    SECOND = 1000000000,
};

/* For janus_init. A service has no main, so that it does not keep the system from ending. */
void service_start(void *(*run)(void *));

int64_t service_read_clock(clockid_t clock);
void service_sleep(int64_t span);

/* For poll: rounded up, and 0 once the deadline of CLOCK_MONOTONIC has passed. */
int service_milliseconds_until(int64_t deadline);

/*
 * A socket of that type, connected to "HOST:PORT", or to "HOST" and the usual port. An IPv6
 * address stands in brackets. Or else -1, and the cause in words.
 */
int service_connect(const char *server, const char *usual_port, int type, const char **cause);
