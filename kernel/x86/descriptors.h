/* The segment, task and interrupt descriptors. */
#pragma once

#include "kernel/x86/cpu.h"

void descriptors_load(struct cpu *cpu);
