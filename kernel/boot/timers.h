/* The timers of known rate that a machine may have, to measure the time stamp counter against. */
#pragma once

/* Sets machine.ticks_per_second, from the first of them that counts, or else from CPUID. */
void timers_measure_clock(void);
