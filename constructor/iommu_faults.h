/* Tells the console of DMA that the IOMMU has blocked, a limited number of times. */
#pragma once

#include <stdint.h>

/* For the supervisor, in place of sched_block: new faults wake it too. */
void iommu_faults_report_and_block(uint64_t deadline);

/* For the driver's next instance. Needs the constructor's lock. */
void iommu_faults_reset_limit(void);
