/* lib/linux/futexes keeps these. */
#pragma once

#include <stdint.h>

#include "lib/containers/list.h"

/* All zeros is right for a new one. */
struct task_futexes {
    uint64_t robust_list;
    uint64_t cleared_at_end; /* as set_tid_address and CLONE_CHILD_CLEARTID give it */
    struct list claimants;   /* the first waiter of each PI futex that it holds */
    struct waiter *claimant; /* itself, while it waits for one */
};

/* The running task ends or calls execve, and still has its space: serves and forgets those two. */
void futexes_leave_space(void);
