/* Keeps the NIC's DMA within the memory that its driver has asked for, where an IOMMU can. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool iommu_is_on(void);

/* The rest need the constructor's lock. Without an IOMMU, the last two do nothing. */

/* Once. It says on the console whether the driver, which has that name, is trusted. */
void iommu_confine(uint32_t nic, const char *driver);

/* False if there is no memory for the tables. */
bool iommu_allow(uint64_t address, uint64_t pages);

void iommu_allow_none(void);
