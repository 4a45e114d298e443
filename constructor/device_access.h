/* What the parts of the device interface share. */
#pragma once

#include "constructor/component.h"

/*
 * Takes the lock and returns the NIC's PCI function, or fails without the lock. From then on the
 * caller cannot move on to another NIC.
 */
long device_claim(void);

/* Forget what they have found out about the BARs. */
void device_memory_release(void);
void device_ports_release(void);
