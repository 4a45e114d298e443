/* Clocks, and the timers that send signals. lib/linux/time keeps them. */
#pragma once

#include <stdint.h>

#include "lib/containers/list.h"

struct process;

enum {
    INTERVAL_TIMERS = 3,
    /* Nanoseconds. Nothing announces that the date has been set. */
    MOST_BETWEEN_DATE_LOOKS = 1000000000,
};

/* All zeros is right for a new one. */
struct task_clocks {
    struct list countdowns; /* on its CPU time */
};

struct process_clocks {
    struct list countdowns;
    struct list resting; /* those on its or its tasks' CPU time that wait for a task to wake */
    struct countdown *cpu_limit;
    struct alarm *interval_timers[INTERVAL_TIMERS];
    struct alarm **timers; /* by id */
    uint32_t timer_room, taken_below;
};

/* After a change of its RLIMIT_CPU, and for a new process once it has a task. 0 or -ENOMEM. */
long clocks_follow_cpu_limit(struct process *process);

/* For when one of its tasks becomes ready, and `resting` is not empty. */
void clocks_end_rest(struct process *process);

/* The first two are for the running task. */
void clocks_exec(void);
void clocks_end_task(void);
void clocks_end_process(struct process *process);

/* Maps the vDSO into the running task's space. Returns its address or a negated errno value. */
long clocks_map_vdso(void);
