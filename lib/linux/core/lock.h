/* The one lock, and what its holder has for other cores to do once it is free. */
#pragma once

#include "lib/libc/posix/locking.h"

struct core;

void lock_wake_later(struct core *core);
void lock_interrupt_later(struct core *core);

/* Lets other threads have it, if any wait. */
void lock_share(void);
