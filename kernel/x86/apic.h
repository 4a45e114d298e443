/* The local interrupt controller, as xAPIC or x2APIC, and its one-shot timer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* On the first core. Also silences the older controllers. */
void apic_init(void);

/* On each of the others. */
void apic_enable(void);

/* The target sees all of this core's earlier stores. */
void apic_interrupt_core(uint32_t apic_id, unsigned vector);

/* After a reset a core waits to be started, in real mode, at a frame below 1 MiB. */
void apic_reset_core(uint32_t apic_id);
void apic_start_core(uint32_t apic_id, uint32_t frame);

void apic_acknowledge(void);

/* For a vector below 32: whether it came as an interrupt, and so is no exception. */
bool apic_has_delivered(unsigned vector);

/* Fires LINE_TIMER at that time stamp counter value; a far deadline may fire early. */
void apic_set_timer(uint64_t deadline);

/* Where a device writes to interrupt this core. */
uint32_t apic_message_address(void);
