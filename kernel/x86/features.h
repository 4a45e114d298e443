/* What the CPU has, and which of it is used. All cores are taken to be alike. */
#pragma once

#include <stdint.h>

/* CR4, with a bit for each feature in use. */
extern uint64_t features_control4;

/* Fills in the machine's features, less those that an option turns off. Panics if it is unfit. */
void features_detect(void);

uint32_t features_apic_id(void);

/* The rate of the time stamp counter as the CPU or a hypervisor states it, or 0. */
uint64_t features_ticks_per_second(void);

/* Undoes what firmware may have left in this core: a limit on CPUID, and its clock's offset. */
void features_reset_core(void);
