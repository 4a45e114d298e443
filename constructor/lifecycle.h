/* Starting and stopping components, and the end of the system. */
#pragma once

#include "constructor/component.h"

/* Starts each component once its servers are ready. Runs on the boot thread, to the end. */
_Noreturn void lifecycle_start_all(void);

/* The kernel has stopped the component already. */
void lifecycle_stopped(struct component *component, uint8_t status);

/* The console must be held. */
_Noreturn void lifecycle_halt(uint8_t status);
