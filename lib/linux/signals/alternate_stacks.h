/* The running task's alternate stack for handlers. `sp` is its program's stack pointer. */
#pragma once

#include "lib/linux/signals.h"

bool alternate_stack_holds(uint64_t address);

/* Whether a handler with SA_ONSTACK would move to it. */
bool alternate_stack_is_free(uint64_t sp);
bool alternate_stack_is_in_use(uint64_t sp);

/* As sigaltstack. */
long alternate_stack_set(const stack_t *wanted, uint64_t sp);

/* A handler is about to run. */
void alternate_stack_enter_handler(void);
