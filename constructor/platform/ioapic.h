/* The first I/O APIC, for a device that cannot send interrupt messages itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Turns each assertion of an input into that MSI message. False if there is no such input. */
bool ioapic_route(uint32_t input, uint32_t message_address, uint32_t message_data);
