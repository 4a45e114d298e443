#include "constructor/iommu_faults.h"

#include <interfaces/sched_admin.h>
#include <interfaces/sched_wait.h>

#include "constructor/console.h"
#include "constructor/device_access.h"
#include "constructor/iommu.h"
#include "constructor/iommu_unit.h"

enum {
    /* For each instance of the driver, so that a runaway device cannot take the console. */
    MOST_REPORTS = 8,
};

static uint32_t reports;

void iommu_faults_reset_limit(void)
{
    reports = 0;
}

bool iommu_faults_report(void)
{
    struct iommu_fault fault;

    if (!iommu_is_on())
        return false;
    sched_admin_interrupt_grant(IOMMU_LINE, CONSTRUCTOR_IDENTITY);
    while (reports < MOST_REPORTS && iommu_unit_take_fault(&fault)) {
        reports++;
        console_say("the IOMMU blocked a %s page 0x%lx by PCI function %lx:%lx.%u%s",
                    fault.was_read ? "read of" : "write to", fault.page,
                    (uint64_t)fault.function >> 8, (uint64_t)fault.function >> 3 & 0x1f,
                    fault.function & 7, reports == MOST_REPORTS ? "; no more are shown" : "");
    }
    iommu_unit_signal_faults(reports < MOST_REPORTS ? device_line_message(IOMMU_LINE) : 0);
    return true;
}

void iommu_faults_await(uint64_t deadline)
{
    sched_wait_interrupt(IOMMU_LINE, deadline, 0);
}
