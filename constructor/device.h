/* The NIC, for the one component that the spec grants it. */
#pragma once

#include "constructor/component.h"

/* If the component had the NIC: stops its DMA at once. */
void device_stop(const struct component *component);

/* Later, when its threads have left: keeps the NIC from memory that is about to be reused. Pauses.
 */
void device_release(const struct component *component);

/* At boot: stops the DMA of every Ethernet controller. */
void device_silence_all(void);
