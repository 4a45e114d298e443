/*
 * The gates call and dispatch without the kernel, so each entry first finds out whom it acts for:
 * the thread in the SCB, and the component in that thread's top frame. Never the instruction
 * pointer, since anyone can run anyone's code with their own rights.
 */
#pragma once

#include "kernel/core.h"

/* Finds the active thread, then its depth and component. A corrupt entry ends the thread. */
void sync_entry(struct core *core);

/* The second half, for a thread that the kernel itself made active. */
void sync_component(struct core *core);

/* Moves a thread that was interrupted inside a gate to where it can safely go on. */
void sync_interrupted_gate(struct core *core, struct registers *registers);

/* The last step of every entry from user mode: sets page table, rights and GS base. */
void sync_exit(struct core *core, struct registers *registers);
