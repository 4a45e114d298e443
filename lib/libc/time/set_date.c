/* Linked only into programs that name clock_settime. */
#include "date.h"
#include "times.h"

/* As on Linux, the date cannot be less than the time since boot. */
long janus_set_date(const struct timespec *date)
{
    const uint64_t wanted = to_nanoseconds(date);
    const uint64_t now = janus_now();

    return system_set_date(wanted < now ? JANUS_FOREVER : wanted - now);
}
