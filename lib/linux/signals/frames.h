/* What a handler finds on its stack, laid out as by Linux. Programs read it, and change it. */
#pragma once

#include "lib/linux/signals.h"

/* Turns the running task's state into a call of the handler. False if the stack cannot take it. */
bool frames_push(const struct signal_action *action, const siginfo_t *info, uint64_t mask);

/* Takes the state and the mask back from the frame at the stack pointer. False if it is bad. */
bool frames_pop(void);
