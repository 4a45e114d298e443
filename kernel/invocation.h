/* Calls through the kernel. They use the same invocation stack as the callgate. */
#pragma once

#include "kernel/abi/fault.h"
#include "kernel/core.h"

void invocation_call(struct core *core, struct registers *registers);
/* False, with nothing changed, if it answers no call. */
bool invocation_return(struct core *core, struct registers *registers);

/* Stops the active component, and has the thread call the fault handler. */
void invocation_fault(struct core *core, struct registers *registers, enum fault_cause cause,
                      uint64_t error, uint64_t address);

/* Leaves a top frame whose component has stopped: its caller gets JANUS_SERVER_DIED. */
void invocation_unwind(struct core *core, struct registers *registers);
