/* The timers of timer_create. */
#pragma once

struct process;

void numbered_timers_delete_all(struct process *process);
