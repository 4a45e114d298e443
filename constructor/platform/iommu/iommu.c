#include "constructor/platform/iommu/iommu.h"

#include "constructor/platform/console/console.h"
#include "constructor/platform/firmware.h"
#include "constructor/platform/iommu/dmar.h"
#include "constructor/platform/iommu/tables.h"
#include "constructor/platform/iommu/unit.h"
#include "constructor/platform/pci.h"
#include "constructor/state/image.h"

static _Atomic bool is_on;
static struct iommu_abilities abilities;
static uint32_t nic_function;
static const char *firmwares_objection;

/* A bridge to conventional PCI renames a request: to itself, or to the first slot behind it. */
static bool for_every_name(uint32_t function, bool (*set_context)(uint32_t name))
{
    for (long bridge = pci_find_bridge(function); bridge >= 0; bridge = pci_find_bridge(bridge)) {
        if (!set_context(bridge) || !set_context(pci_bus_behind(bridge) << 8))
            return false;
    }
    return set_context(function);
}

/* Firmware names a bridge for all that lies behind it. */
static bool pass_through(uint32_t function)
{
    for (uint32_t each = pci_bus_behind(function) << 8; pci_leads_to(function, each); each++) {
        lock_pause();
        if (!iommu_tables_pass_through(each))
            return false;
    }
    return for_every_name(function, iommu_tables_pass_through);
}

/* Such as a USB controller that plays a keyboard, or a screen. Janus never touches these. */
static void leave_to_firmware(uint32_t function)
{
    if (function == nic_function || pci_leads_to(function, nic_function))
        firmwares_objection = "firmware has reserved memory for the NIC's DMA";
    else if (!abilities.can_pass_through || !pass_through(function))
        firmwares_objection = "the IOMMU cannot leave firmware its devices";
}

/* NULL, or why not. */
static const char *turn_on(uint32_t nic)
{
    if (option_is(boot->found.options, "iommu", "off"))
        return "the IOMMU is off (iommu=off)";

    const struct acpi_table *dmar = firmware_table("DMAR");
    uint64_t unit = dmar ? dmar_find_unit(dmar, nic) : 0;
    if (!unit)
        return "there is no Intel IOMMU for the NIC";
    if (!iommu_unit_open(unit, &abilities))
        return "the IOMMU is of an unknown kind";
    if (!iommu_unit_reset())
        return "the IOMMU does not answer";

    uint64_t queue_address = 0;
    uint64_t root_table = iommu_tables_create(abilities);
    void *queue = iommu_tables_spare_page(&queue_address);
    nic_function = nic;
    if (root_table)
        dmar_visit_reserved(dmar, pci_segment(nic), leave_to_firmware);
    if (firmwares_objection)
        return firmwares_objection;
    /* Last, for a name that the NIC shares with one of firmware's devices. */
    if (!root_table || !queue || !for_every_name(nic, iommu_tables_confine))
        return "there is no memory for the IOMMU's tables";
    return iommu_unit_start(root_table, queue, queue_address) ? NULL : "the IOMMU does not answer";
}

void iommu_confine(uint32_t nic, const char *driver)
{
    const char *problem = turn_on(nic);

    if (problem) {
        console_say("%s, so %s is trusted with all memory", problem, driver);
        return;
    }
    console_say("the IOMMU confines the NIC's DMA to the buffers of %s", driver);
    is_on = true;
}

bool iommu_is_on(void)
{
    return is_on;
}

/* Going on would hand out memory that the NIC can still write to. */
static void flush(void)
{
    if (!iommu_unit_flush()) {
        console_say("the IOMMU has stopped answering");
        janus_abort();
    }
}

bool iommu_allow(uint64_t address, uint64_t pages)
{
    uint64_t done = 0;

    if (!is_on)
        return true;
    while (done < pages && iommu_tables_allow(address + done * PAGE_BYTES)) {
        done++;
        lock_pause();
    }
    flush(); /* some remember that a page was absent */
    return done == pages;
}

void iommu_allow_none(void)
{
    if (!is_on)
        return;
    iommu_tables_allow_none();
    flush();
}
