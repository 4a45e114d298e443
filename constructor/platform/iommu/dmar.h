/* What ACPI's DMAR table says about Intel's IOMMUs. Each serves functions of one PCI segment. */
#pragma once

#include <stdint.h>

#include "lib/firmware/acpi.h"

/* Where the registers of the IOMMU in front of that function are, or 0. */
uint64_t dmar_find_unit(const struct acpi_table *dmar, uint32_t function);

/* Calls `visit` for each function of the segment that firmware has kept memory for. */
void dmar_visit_reserved(const struct acpi_table *dmar, uint32_t segment,
                         void (*visit)(uint32_t function));
