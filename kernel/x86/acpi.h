/* What the kernel needs from the firmware's ACPI tables. Without tables, there is none of it. */
#pragma once

#include <stdint.h>

enum {
    /* An interrupt from a device carries eight bits of it, and 255 means every core. */
    MAX_APIC_ID = 254,
};

/* First. Takes the loader's copy of the root pointer, or NULL to search where a BIOS leaves it. */
void acpi_init(const void *root_pointer);

/* Lists the machine's cores, after the running one. */
void acpi_find_cores(uint32_t own_apic_id);

/* 0 if there is none. */
uint64_t acpi_hpet_address(void);
uint16_t acpi_timer_port(void);
