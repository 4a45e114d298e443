/* The firmware's ACPI tables. They are read through the boot mapping, so before paging_init. */
#pragma once

/* Lists the machine's cores, the running one first. Without tables it is the only one. */
void acpi_find_cores(void);
