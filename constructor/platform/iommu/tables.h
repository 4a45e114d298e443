/*
 * The tables that the IOMMU walks: from a PCI function to its context, and from the one page table
 * of the NIC to the pages that it may use. A page's address is the same on the bus as in memory.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "constructor/platform/iommu/unit.h"

/* The root table's physical address, or 0 if there is no memory. No function may do DMA yet. */
uint64_t iommu_tables_create(struct iommu_abilities abilities);

/* A zeroed page for the IOMMU's other needs, or NULL. */
void *iommu_tables_spare_page(uint64_t *address);

/* All three give false if there is no memory. */
bool iommu_tables_confine(uint32_t function);
bool iommu_tables_pass_through(uint32_t function);
bool iommu_tables_allow(uint64_t page_address);

/* Takes every page away. */
void iommu_tables_allow_none(void);
