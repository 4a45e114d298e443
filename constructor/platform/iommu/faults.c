#include "constructor/platform/iommu/faults.h"

#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>
#include <interfaces/sched_wait.h>

#include "constructor/platform/console/console.h"
#include "constructor/platform/device/access.h"
#include "constructor/platform/iommu/unit.h"

enum {
    /* For each instance of the driver, so that a runaway device cannot take the console. */
    MOST_REPORTS = 8,
};

static const struct component *_Atomic watched;

/* A ring. The counts only grow. */
static struct iommu_fault faults[MOST_REPORTS];
static _Atomic uint32_t said, taken, limit = MOST_REPORTS;

void iommu_faults_start(const struct component *driver)
{
    watched = driver;
    sched_wake(BOOT_THREAD_ID);
}

void iommu_faults_watch(void (*wake_supervisor)(const struct component *driver))
{
    while (!watched)
        sched_block(JANUS_FOREVER);
    janus_lock(&constructor_lock);
    sched_admin_interrupt_grant(IOMMU_LINE, CONSTRUCTOR_IDENTITY);
    janus_unlock(&constructor_lock);
    for (;;) {
        while (taken < limit && iommu_unit_take_fault(&faults[taken % MOST_REPORTS]))
            taken++;
        if (said < taken)
            wake_supervisor(watched);
        iommu_unit_signal_faults(taken < limit ? device_line_message(IOMMU_LINE) : 0);
        sched_wait_interrupt(IOMMU_LINE, JANUS_FOREVER, 0);
    }
}

/* Unless another thread is first. */
static void say_next(void)
{
    uint32_t next = said;

    if (next == taken)
        return;
    const struct iommu_fault fault = faults[next % MOST_REPORTS];
    if (atomic_compare_exchange_strong(&said, &next, next + 1))
        console_report("the IOMMU blocked a %s page 0x%lx by PCI function %lx:%lx.%u%s",
                       fault.was_read ? "read of" : "write to", fault.page,
                       (uint64_t)fault.function >> 8, (uint64_t)fault.function >> 3 & 0x1f,
                       fault.function & 7, next + 1 == limit ? "; no more are shown" : "");
}

void iommu_faults_report(void)
{
    while (said < taken) {
        janus_unlock(&constructor_lock);
        console_begin_report();
        say_next();
        console_end_report();
        janus_lock(&constructor_lock);
    }
}

void iommu_faults_reset_limit(void)
{
    iommu_faults_report();
    limit = said + MOST_REPORTS;
    if (watched)
        sched_wake(BOOT_THREAD_ID);
}

void iommu_faults_report_at_end(void)
{
    while (said < taken)
        say_next();
}
