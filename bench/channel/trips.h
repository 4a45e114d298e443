/* The round trips over channels, and over Linux's pipes. The measuring end is at the usual
 * priority. */
#pragma once

#include <stdbool.h>

static const struct trip {
    const char *name;
    bool echo_is_higher; /* then each send switches straight to it, as in the paper */
    bool uses_events;
} trips[] = {
    {"channel", true, false},
    {"channel-event", true, true},
    {"channel-equal", false, false},
    {"channel-event-equal", false, true},
};

enum {
    TRIP_COUNT = sizeof(trips) / sizeof(*trips),
};
