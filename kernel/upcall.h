/* Upcalls: how a component comes to take its own faults, and interruptions of its own threads. */
#pragma once

#include "kernel/core.h"

/* Delivers the active component's fault to it, or else stops it. */
void upcall_fault(struct core *core, struct registers *registers, uint64_t address);

/* SYS_UPCALL_RESUME. */
void upcall_resume(struct core *core, struct registers *registers);

/* For a top frame that names no live component. False unless an interruption was the reason. */
bool upcall_interrupt(struct core *core, struct registers *registers);
