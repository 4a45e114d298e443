/* The line that tells of a process's death by a fault or an abort. */
#pragma once

#include <signal.h>

/* For the running task, and a signal of CRASHES. */
void crashes_report(const siginfo_t *info);
