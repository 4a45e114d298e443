/* Tells the console of DMA that the IOMMU has blocked, a limited number of times. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the driver's supervisor, with the constructor's lock. False if the IOMMU is off. Pauses. */
bool iommu_faults_report(void);

/* After that, in place of sched_block: new faults wake it too. */
void iommu_faults_await(uint64_t deadline);

/* For the driver's next instance. Needs the constructor's lock. */
void iommu_faults_reset_limit(void);
