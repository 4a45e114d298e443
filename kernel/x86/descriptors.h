/* The segment, task and interrupt descriptors. */
#pragma once

#include "kernel/x86/cpu.h"

/* Until the first core has its stacks: lets an NMI return, and a fault panic. */
void descriptors_load_early(void);

void descriptors_load(struct cpu *cpu);
