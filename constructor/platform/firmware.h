/* The firmware's tables and devices' registers, mapped for the constructor. Needs its lock. */
#pragma once

#include "lib/firmware/acpi.h"

/* Maps a range that is not RAM, for good, with enum map_flag. NULL if it cannot. */
void *firmware_map(uint64_t physical, uint64_t bytes, unsigned flags);

/* The same for one writable page, until the next call. */
volatile void *firmware_window(uint64_t physical);

/* An ACPI table, or NULL. Each call maps anew, so keep what it gives. */
const struct acpi_table *firmware_table(const char *signature);
const struct acpi_table *firmware_table_at(uint64_t physical, const char *signature);

/* For a signature that several tables have. `*place` starts at 0. */
const struct acpi_table *firmware_next_table(const char *signature, uint64_t *place);
