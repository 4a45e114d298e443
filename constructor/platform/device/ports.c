/* The NIC's I/O ports. The kernel's capability covers every port, so the bounds are kept here. */
#include <errno.h>
#include <interfaces/device.h>

#include "constructor/platform/device/access.h"
#include "constructor/platform/pci.h"
#include "kernel/abi/syscall.h"

/* The first port in the high half, and their number in the low half; 0 until it is known. */
static _Atomic uint64_t ranges[PCI_BAR_COUNT];

void device_ports_release(void)
{
    for (int bar = 0; bar < PCI_BAR_COUNT; bar++)
        ranges[bar] = 0;
}

static long find_range(uint32_t index)
{
    long nic = device_claim();
    struct pci_bar bar;

    if (nic < 0)
        return nic;
    if (!pci_find_bar(nic, index, &bar) || !bar.is_for_ports)
        return unlock_with(-ENXIO);
    ranges[index] = bar.address << 32 | bar.bytes;
    return unlock_with(0);
}

/* Each packet may need a port, and must not wait for the lock while a component is loaded. */
static long find_port(uint32_t bar, uint64_t offset, uint32_t bytes)
{
    if (!component_has(calling_component(), PLAN_GRANTS_NIC))
        return -EPERM;
    if (bytes != 1 && bytes != 2 && bytes != 4)
        return -EINVAL;
    if (bar >= PCI_BAR_COUNT)
        return -ENXIO;

    long status = ranges[bar] ? 0 : find_range(bar);
    if (status < 0)
        return status;

    uint64_t range = ranges[bar];
    return offset + bytes <= (uint32_t)range ? (long)((range >> 32) + offset) : -ERANGE;
}

long serve_device_port_read(uint32_t bar, uint32_t offset, uint32_t bytes, uint32_t *value)
{
    long port = find_port(bar, offset, bytes);

    if (port < 0)
        return port;
    *value = kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, port, bytes);
    return 0;
}

long serve_device_port_write(uint32_t bar, uint32_t offset, uint32_t bytes, uint32_t value)
{
    long port = find_port(bar, offset, bytes);

    if (port < 0)
        return port;
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, port, bytes, value);
    return 0;
}
