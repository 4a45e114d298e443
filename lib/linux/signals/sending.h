/* A signal's way to the task that will take it. */
#pragma once

#include "lib/linux/signals.h"

/* The running task will not take these, so others are chosen for those that its process has. */
void sending_pass_on(uint64_t signals);

/* As from the running process. */
siginfo_t sending_info(int signal, int code);
