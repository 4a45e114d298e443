/* What the running task does about a signal. */
#pragma once

#include <signal.h>

/* Acts on it now. If it is blocked or ignored, the process dies of it. */
void delivery_force(const siginfo_t *info);
