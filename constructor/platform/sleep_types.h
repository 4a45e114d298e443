/* The one thing that is read from ACPI's byte code, with no interpreter. */
#pragma once

#include "lib/firmware/acpi.h"

/* Finds `Name(_S5, Package() {a, b, ...})`: the values that mean "off" to the control registers. */
bool sleep_types_find(const struct acpi_table *table, uint8_t types[2]);
