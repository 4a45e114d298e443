/* The NIC, for the one component that the spec grants it. */
#pragma once

#include "constructor/state/component.h"

/*
 * If the component had the NIC: keeps it from memory that is about to be reused. The component's
 * threads must have left, since any of them could start its DMA again. Pauses.
 */
void device_release(const struct component *component);

/* Whether the component has the NIC's registers in the page at that address. */
bool device_has_registers_in(const struct component *component, uint64_t page);

/* At boot: stops the DMA of every Ethernet controller. */
void device_silence_all(void);
