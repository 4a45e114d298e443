/* Restartable sequences: code that starts again if its thread loses its core or takes a signal. */
#pragma once

#include "lib/linux/task.h"

/* For a task with such an area, before it takes signals: tells it its core, and ends its sequence.
 */
void sequences_interrupt(struct task *task);
