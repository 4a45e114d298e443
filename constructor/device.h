/* The NIC, for the one component that the spec grants it. */
#pragma once

#include "constructor/component.h"

/* If the component had the NIC: keeps it from writing to memory that is about to be reused. */
void device_release(const struct component *component);

/* At boot: stops the DMA of every Ethernet controller. */
void device_silence_all(void);
