/* The registers of one Intel IOMMU, in its legacy mode. All but the first need it to be open. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct iommu_abilities {
    uint32_t levels;      /* of the NIC's page table: 4 if it can walk that, else 3 */
    uint32_t most_levels; /* of the largest that it walks */
    bool can_pass_through;
    bool can_force_snooping;
};

/* False if it is of no use. */
bool iommu_unit_open(uint64_t address, struct iommu_abilities *abilities);

/* The next three give false if it does not answer. */

/* Undoes what firmware may have left on: translation, remapping, a queue, or fenced-off memory. */
bool iommu_unit_reset(void);

/* The zeroed page becomes its queue of commands. */
bool iommu_unit_start(uint64_t root_table, void *page, uint64_t page_address);

/* Afterwards no DMA goes by what the tables were. */
bool iommu_unit_flush(void);

struct iommu_fault {
    uint64_t page;
    uint32_t function;
    bool was_read;
};

/* Takes a record of blocked DMA; false if there is none. */
bool iommu_unit_take_fault(struct iommu_fault *fault);

/* It sends that MSI message when it has records; none if that is 0. */
void iommu_unit_signal_faults(uint64_t message);
