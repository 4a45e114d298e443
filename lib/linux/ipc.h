/* System V's IPC, and POSIX's message queues. lib/linux/ipc keeps them. */
#pragma once

struct process;

/* Undoes what it has done to semaphores with SEM_UNDO. */
void ipc_end_process(struct process *process);
