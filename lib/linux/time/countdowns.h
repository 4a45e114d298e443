/* A countdown waits for a time on any clock. The layer's timers know only the time since boot. */
#pragma once

#include "readings.h"

struct countdown {
    struct posix_timer look;
    struct clock clock;
    uint64_t due;
    /* It runs with no process, and must not wait. */
    void (*expire)(struct countdown *self);
    struct list_node in_counted; /* with the task or process whose CPU time it counts */
    struct list_node in_resting;
};

void countdown_begin(struct countdown *countdown, const struct clock *clock,
                     void (*expire)(struct countdown *self));
void countdown_end(struct countdown *countdown);

/* POSIX_FOREVER stops it. It never expires before this returns. */
void countdown_set(struct countdown *countdown, uint64_t due);

/* The task or process that it counts has ended. It never expires, and its clock cannot be read. */
bool countdown_is_orphaned(const struct countdown *countdown);
void countdown_orphan_all(struct list *counted);

/* One of the tasks that use up its CPU time now, or NULL. */
struct task *countdown_busy_task(const struct countdown *countdown);
