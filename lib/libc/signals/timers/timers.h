/* Timers that send signals. Linked only into programs that set one. */
#pragma once

#include "../state.h"
#include "lib/libc/time/times.h"

enum {
    MAX_TIMERS = 1024,
    /* The ids of setitimer's three come first. */
    INTERVAL_TIMERS = 3,
};

struct timer {
    struct queued_signal signal; /* number 0: it sends none */
    uint64_t expiry;             /* as janus_timer_now counts; JANUS_FOREVER if stopped */
    uint64_t interval;
    int clock;
    int counted; /* the thread whose CPU clock that is, or 0 */
    uint32_t counted_life;
    int target;           /* a thread, or 0 for the component */
    uint32_t target_life; /* which of that thread's pthreads */
    bool exists;
    bool awaits_date; /* which may be set meanwhile */
    bool is_held;     /* periodic, and stopped at `expiry` until its signal is taken */
};

struct timer_setting {
    uint64_t left; /* 0 if stopped */
    uint64_t interval;
};

/* All of these need the lock. */

/* NULL unless it exists. */
struct timer *janus_timer(int id);

/* A stopped timer, or NULL at the limit or without memory. */
struct timer *janus_new_timer(void);
void janus_delete_timer(struct timer *timer);

/* Starts the thread that wakes when a timer is due, unless it runs. */
bool janus_start_timekeeper(void);

/* janus_now, the date that it awaits or its CPU clock; false once that one's thread has ended. */
bool janus_timer_now(const struct timer *timer, uint64_t *now);

struct timer_setting janus_read_timer(struct timer *timer);
void janus_set_timer(struct timer *timer, uint64_t expiry, uint64_t interval);
