/* What the parts of the device interface share. */
#pragma once

#include "constructor/state/component.h"
#include "kernel/abi/events.h"

enum {
    NIC_LINE = LINE_FIRST_DEVICE,
    IOMMU_LINE,
    BELL_LINE,
};

/* The MSI message that fires a line on this core: its address in the high half, its data below. */
uint64_t device_line_message(uint32_t line);

/*
 * Takes the lock and returns the NIC's PCI function, or fails without the lock. From then on that
 * is the NIC for good.
 */
long device_claim(void);

/* Forget what they have found out about the BARs. */
void device_memory_release(void);
void device_ports_release(void);
