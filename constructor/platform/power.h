/* Ending the system, and switching the machine off through ACPI. */
#pragma once

#include <stdint.h>

/* At boot, since the end may come when there is no memory left to map tables with. */
void power_prepare(void);

/* Says what will become of the machine, and stops all cores. Needs the console. */
_Noreturn void power_halt(uint8_t status);
