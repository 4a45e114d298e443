/* What a program's id of a clock stands for, and what that clock says. */
#pragma once

#include <time.h>

#include "lib/linux/task.h"

enum clock_kind {
    SINCE_BOOT,
    DATE,
    PROCESS_TIME,
    TASK_TIME,
};

struct clock {
    enum clock_kind kind;
    struct process *process; /* for the last two */
    struct task *task;       /* for the last */
    bool is_only_read;       /* Linux has no timers or sleeps on it */
    bool wakes_machine;      /* timers on it need a privilege that nobody has here */
};

/* 0 or -EINVAL. */
long clock_find(clockid_t id, struct clock *clock);

uint64_t clock_read(const struct clock *clock);

/* 0, -EFAULT or -EINVAL. */
long clock_copy_time_in(uint64_t *nanoseconds, const struct timespec *callers);
long clock_copy_time_out(struct timespec *callers, uint64_t nanoseconds);
