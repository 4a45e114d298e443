/* The ways into the kernel and out of it: the runner's counterpart of kernel/x86/entry.asm. */
#pragma once

#include "kernel/core.h"

/* Resumes that thread, and serves every entry until the system halts. */
_Noreturn void entry_run(struct core *core, struct thread *first);
