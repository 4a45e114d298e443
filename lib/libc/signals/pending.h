/* The signals that wait for one thread, or for any. The caller holds the lock of signals/state.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_QUEUED_SIGNALS = 4096,
};

struct signal_facts {
    void *value;
    int number;
    int code;
    int timer_id;
    int overruns;
};

/* A timer has one of its own; the rest come from a pool. */
struct queued_signal {
    struct queued_signal *next;
    struct pending_signals *queue; /* NULL unless it is in one */
    struct signal_facts facts;
    /* A timer's: called when the signal has left its queue. */
    void (*when_taken)(struct queued_signal *, bool is_discarded);
};

struct pending_signals {
    _Atomic uint64_t all; /* may be read without the lock */
    uint64_t plain;       /* those from kill or pthread_kill that need no entry */
    struct queued_signal *first, *last;
};

static inline uint64_t signal_bit(int number)
{
    return 1ULL << (number - 1);
}

static inline int lowest_signal(uint64_t set)
{
    return __builtin_ctzll(set) + 1;
}

/* Copies a signal that is not a timer's, unless it merges with one that waits. 0 or -EAGAIN. */
long janus_pending_add(struct pending_signals *pending, const struct queued_signal *signal);

/* For a timer's own entry. */
void janus_pending_link(struct pending_signals *pending, struct queued_signal *signal);
void janus_pending_unlink(struct queued_signal *signal);

/* The oldest with that number, which is pending. One without an entry gets `plain_code`. */
struct signal_facts janus_pending_take(struct pending_signals *pending, int number, int plain_code);

void janus_pending_discard(struct pending_signals *pending, uint64_t set);
