/* Tells the console of DMA that the IOMMU has blocked, a limited number of times. */
#pragma once

#include "constructor/state/component.h"

/*
 * The rest of the boot thread's life, without the lock. It outranks the driver, since the IOMMU
 * keeps few records; but it only copies them, and leaves the printing to the driver's supervisor.
 */
_Noreturn void iommu_faults_watch(void (*wake_supervisor)(const struct component *driver));

/* These three need the constructor's lock. The last two pause. */
void iommu_faults_start(const struct component *driver);
void iommu_faults_report(void);
void iommu_faults_reset_limit(void); /* for the driver's next instance */

/* At the system's end, with the console closed. */
void iommu_faults_report_at_end(void);
