#include "constructor/device.h"

#include <errno.h>
#include <interfaces/device.h>
#include <interfaces/sched_admin.h>

#include "constructor/memory.h"
#include "constructor/pci.h"
#include "kernel/abi/events.h"

enum {
    NIC_LINE = LINE_FIRST_DEVICE,
};

static bool has_searched;
static long nic;
static struct pci_bar mapped_bars[PCI_BAR_COUNT];

/* Takes the lock unless it fails. */
static long open_nic(void)
{
    if (!component_has(calling_component(), PLAN_GRANTS_NIC) || !lock_for_caller())
        return -EPERM;
    if (!has_searched)
        nic = pci_find_ethernet();
    has_searched = true;
    return nic >= 0 ? 0 : unlock_with(-ENODEV);
}

void device_release(const struct component *component)
{
    if (!component_has(component, PLAN_GRANTS_NIC) || !has_searched || nic < 0)
        return;
    pci_stop_dma(nic);
    for (int bar = 0; bar < PCI_BAR_COUNT; bar++)
        mapped_bars[bar].bytes = 0;
}

long serve_device_locate(uint32_t *address)
{
    long status = open_nic();

    if (status < 0)
        return status;
    *address = nic;
    return unlock_with(0);
}

static long open_config(uint32_t offset, uint32_t bytes)
{
    if ((bytes != 1 && bytes != 2 && bytes != 4) || offset % bytes || offset >= PCI_CONFIG_BYTES)
        return -EINVAL;
    return open_nic();
}

long serve_device_config_read(uint32_t offset, uint32_t bytes, uint32_t *value)
{
    long status = open_config(offset, bytes);

    if (status < 0)
        return status;
    *value = pci_read(nic, offset, bytes);
    return unlock_with(0);
}

long serve_device_config_write(uint32_t offset, uint32_t bytes, uint32_t value)
{
    long status = open_config(offset, bytes);

    if (status < 0)
        return status;
    pci_write(nic, offset, bytes, value);
    return unlock_with(0);
}

/* Maps the frames next in the caller's device area, after a guard page. 0 if it cannot. */
static uint64_t map_next(struct component *caller, struct frames frames)
{
    uint64_t offset = DEVICE_AREA + caller->instance.device_bytes + PAGE_BYTES;

    if (frames.count >= (STACK_AREA - offset) / PAGE_BYTES)
        return 0;
    caller->instance.device_bytes += (frames.count + 1) * PAGE_BYTES;
    return memory_map(caller, offset, frames, MAP_WRITABLE, caller) < 0 ? 0 : caller->base + offset;
}

static long map_bar(uint32_t index)
{
    struct pci_bar bar;

    if (!pci_memory_bar(nic, index, &bar))
        return -ENXIO;
    uint64_t in_page = bar.address % PAGE_BYTES;
    uint64_t address = map_next(calling_component(),
                                (struct frames){BOOT_SLOT_DEVICE_MEMORY, bar.address / PAGE_BYTES,
                                                pages_for(in_page + bar.bytes)});
    if (!address)
        return -ENOMEM;
    mapped_bars[index] = (struct pci_bar){address + in_page, bar.bytes};
    return 0;
}

long serve_device_map_bar(uint32_t bar, uint64_t *address, uint64_t *bytes)
{
    long status = bar < PCI_BAR_COUNT ? open_nic() : -ENXIO;

    if (status < 0)
        return status;
    if (!mapped_bars[bar].bytes)
        status = map_bar(bar);
    *address = mapped_bars[bar].address;
    *bytes = mapped_bars[bar].bytes;
    return unlock_with(status);
}

long serve_device_dma_allocate(uint64_t pages, uint64_t *address, uint64_t *bus_address)
{
    struct component *caller = calling_component();
    long status = pages ? open_nic() : -EINVAL;

    if (status < 0)
        return status;
    if (!pool_can_map(caller, pages, 1))
        return unlock_with(-ENOMEM);
    uint64_t first = pool_take_frames(caller, pages);
    *address = map_next(caller, (struct frames){pool_slot(caller), first, pages});
    *bus_address = kernel_call(SYS_MEMORY_ADDRESS, pool_slot(caller)) + first * PAGE_BYTES;
    return unlock_with(*address ? 0 : -ENOMEM);
}

long serve_device_interrupt(uint32_t *line, uint64_t *message)
{
    long status = open_nic();

    if (status < 0)
        return status;
    *line = NIC_LINE;
    *message = (uint64_t)kernel_call(SYS_INTERRUPT_ADDRESS, BOOT_SLOT_INTERRUPTS, NIC_LINE) << 32 |
               kernel_call(SYS_INTERRUPT_DATA, BOOT_SLOT_INTERRUPTS, NIC_LINE);
    return unlock_with(sched_admin_interrupt_grant(NIC_LINE, janus_caller()));
}
