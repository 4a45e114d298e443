/* Job control's stops. A task stops between two calls, so it holds nothing meanwhile. */
#pragma once

#include "lib/linux/signals.h"

/* The running task has taken a signal that stops its process. */
void stops_begin(int signal);

/* The running task stands still until its process goes on, or it has to end. */
void stops_stand_still(void);

/* The process need no longer wait for that task to stop. */
void stops_count_off(struct task *task);

void stops_continue(struct process *process);
