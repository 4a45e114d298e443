/* Clocks, and the timers that send signals. lib/linux/time keeps them. */
#pragma once

#include <stdint.h>

#include "lib/containers/list.h"

struct process;

/* All zeros is right for a new one. */
struct task_clocks {
    struct list timers; /* that count its CPU time, or signal it */
};

struct process_clocks {
    struct list timers;
};

/* The first two are for the running task. */
void clocks_exec(void);
void clocks_end_task(void);
void clocks_end_process(struct process *process);

/* Maps the vDSO into the running task's space. Returns its address or a negated errno value. */
long clocks_map_vdso(void);
