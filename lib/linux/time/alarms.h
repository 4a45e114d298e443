/*
 * An alarm is a timer that sends a signal. One with a period starts again only when its signal has
 * been taken, and counts what it has missed by then. So no period is too short.
 */
#pragma once

#include "countdowns.h"

struct alarm {
    struct countdown countdown;
    struct queued_signal signal; /* with no number, it sends none */
    struct process *owner;
    pid_t thread;          /* that the signal is for, or 0 */
    enum clock_kind kind;  /* as it was made: a span on the date's clock counts on SINCE_BOOT */
    uint64_t next, period; /* `next` is POSIX_FOREVER while it is off, and may have passed */
    int overruns;          /* of the last signal that was taken */
};

struct alarm_setting {
    uint64_t period, left;
};

/* For the running process; off. NULL without memory. */
struct alarm *alarm_create(const struct clock *clock, int signal, int code);
/* Takes NULL too. */
void alarm_free(struct alarm *alarm);

struct alarm_setting alarm_get(const struct alarm *alarm);
/* A `left` of 0 turns it off. */
void alarm_set(struct alarm *alarm, struct alarm_setting setting, bool is_absolute);
