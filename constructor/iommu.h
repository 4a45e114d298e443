/* Keeps the NIC's DMA within the memory that its driver has asked for, where an IOMMU can. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All but the last need the constructor's lock. Without an IOMMU, those after the first do nothing.
 */

/* Once. It says on the console whether the driver, which has that name, is trusted. */
void iommu_confine(uint32_t nic, const char *driver);

bool iommu_is_on(void);

/* False if there is no memory for the tables. */
bool iommu_allow(uint64_t address, uint64_t pages);

void iommu_allow_none(void);

/* For the supervisor: as sched_block, and meanwhile reports DMA that was blocked. */
void iommu_block_and_report(uint64_t deadline);
