/* The local interrupt controller, and its one-shot timer. */
#pragma once

#include "kernel/memory.h"

/* Needs the rate of the time stamp counter. */
void apic_init(struct memory *memory);

void apic_acknowledge(unsigned vector);

/* Fires LINE_TIMER at that time stamp counter value; a far deadline may fire early. */
void apic_set_timer(uint64_t deadline);

/* Where a device writes to interrupt this core. */
uint32_t apic_message_address(void);
