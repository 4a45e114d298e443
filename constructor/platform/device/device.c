/* Which device is the NIC; its configuration space and its interrupt. */
#include "constructor/platform/device/device.h"

#include <errno.h>
#include <interfaces/device.h>
#include <interfaces/sched_admin.h>

#include "constructor/platform/device/access.h"
#include "constructor/platform/firmware.h"
#include "constructor/platform/ioapic.h"
#include "constructor/platform/iommu/faults.h"
#include "constructor/platform/iommu/iommu.h"
#include "constructor/platform/pci.h"
#include "kernel/abi/syscall.h"

enum {
    /* What the NIC may reach follows from these bytes, so its driver must not change them. */
    CONFIG_FIRMWARES = 0x10,
    CONFIG_FIRMWARES_END = 0x40,
    CONFIG_INTERRUPT_INPUT = 0x3c,
    CONFIG_INTERRUPT_PIN = 0x3d,
};

/* A job lock, for finding the NIC and setting it up. */
static struct janus_lock setup_lock;
static bool has_searched;
static bool is_claimed;
static long nic;
static uint32_t firmwares_words[(CONFIG_FIRMWARES_END - CONFIG_FIRMWARES) / sizeof(uint32_t)];

/*
 * UEFI's network drivers may go on receiving into memory that is free by now. A machine without
 * ACPI has no UEFI either, and is spared the search.
 */
void device_silence_all(void)
{
    if (!firmware_table("FACP"))
        return;
    for (long each = pci_find_ethernet(0); each >= 0; each = pci_find_ethernet(each + 1))
        pci_stop_dma(each);
}

static void save_firmwares_words(void)
{
    for (uint32_t i = 0; i < sizeof firmwares_words / sizeof(uint32_t); i++) {
        firmwares_words[i] = pci_read(nic, CONFIG_FIRMWARES + 4 * i, 4);
        lock_pause();
    }
}

/* A driver can reset the function, which zeroes them. */
static void restore_firmwares_words(void)
{
    for (uint32_t i = 0; i < sizeof firmwares_words / sizeof(uint32_t); i++) {
        if (pci_read(nic, CONFIG_FIRMWARES + 4 * i, 4) != firmwares_words[i])
            pci_write(nic, CONFIG_FIRMWARES + 4 * i, 4, firmwares_words[i]);
        lock_pause();
    }
}

/* As device_claim, which it is if it `claims`. */
static long open_nic(bool claims)
{
    const struct component *caller = calling_component();

    if (!component_has(caller, PLAN_GRANTS_NIC) || !lock_for_caller())
        return -EPERM;
    job_lock(&setup_lock);
    if (!has_searched)
        nic = pci_find_ethernet(0);
    has_searched = true;
    if (claims && nic >= 0 && !is_claimed) {
        is_claimed = true;
        save_firmwares_words();
        iommu_confine(nic, caller->name);
        if (iommu_is_on())
            iommu_faults_start(caller);
        pci_open_bridges(nic);
    }
    janus_unlock(&setup_lock);
    return nic >= 0 ? nic : unlock_with(-ENODEV);
}

long device_claim(void)
{
    return open_nic(true);
}

void device_release(const struct component *component)
{
    if (!component_has(component, PLAN_GRANTS_NIC))
        return;
    if (is_claimed) {
        pci_stop_dma(nic);
        restore_firmwares_words();
    }
    device_memory_release();
    device_ports_release();
    iommu_allow_none();
    iommu_faults_reset_limit();
    has_searched = is_claimed;
}

long serve_device_locate(uint32_t *address)
{
    long status = open_nic(false);

    if (status < 0)
        return status;
    *address = nic;
    return unlock_with(0);
}

long serve_device_next(void)
{
    long status = open_nic(false);

    if (status < 0)
        return status;
    job_lock(&setup_lock);
    if (is_claimed) {
        janus_unlock(&setup_lock);
        return unlock_with(-EBUSY);
    }
    long next = pci_find_ethernet(nic + 1);
    if (next >= 0)
        nic = next;
    janus_unlock(&setup_lock);
    return unlock_with(next >= 0 ? 0 : -ENODEV);
}

static bool is_in_config(uint32_t offset, uint32_t bytes)
{
    return (bytes == 1 || bytes == 2 || bytes == 4) && offset % bytes == 0 &&
           offset < PCI_CONFIG_BYTES;
}

long serve_device_config_read(uint32_t offset, uint32_t bytes, uint32_t *value)
{
    long status = is_in_config(offset, bytes) ? open_nic(false) : -EINVAL;

    if (status < 0)
        return status;
    *value = pci_read(nic, offset, bytes);
    return unlock_with(0);
}

long serve_device_config_write(uint32_t offset, uint32_t bytes, uint32_t value)
{
    long status = is_in_config(offset, bytes) ? device_claim() : -EINVAL;

    if (status < 0)
        return status;
    if (offset >= CONFIG_FIRMWARES && offset < CONFIG_FIRMWARES_END)
        return unlock_with(-EACCES);
    pci_write(nic, offset, bytes, value);
    return unlock_with(0);
}

uint64_t device_line_message(uint32_t line)
{
    return (uint64_t)kernel_call(SYS_INTERRUPT_ADDRESS, BOOT_SLOT_INTERRUPTS, line) << 32 |
           kernel_call(SYS_INTERRUPT_DATA, BOOT_SLOT_INTERRUPTS, line);
}

long serve_device_interrupt(uint32_t *line, uint64_t *message)
{
    long status = device_claim();

    if (status < 0)
        return status;
    *line = NIC_LINE;
    *message = device_line_message(NIC_LINE);
    return unlock_with(sched_admin_interrupt_grant(NIC_LINE, janus_caller()));
}

long serve_device_route_pin(void)
{
    long status = device_claim();

    if (status < 0)
        return status;
    uint32_t input = pci_read(nic, CONFIG_INTERRUPT_INPUT, 1);
    uint64_t message = device_line_message(NIC_LINE);
    bool is_routed = pci_read(nic, CONFIG_INTERRUPT_PIN, 1) != 0 && input != 0 &&
                     ioapic_route(input, message >> 32, (uint32_t)message);
    return unlock_with(is_routed ? 0 : -ENXIO);
}
