/* The NIC's registers, and memory that it can reach. */
#include <errno.h>
#include <interfaces/device.h>

#include "constructor/memory/mappings.h"
#include "constructor/memory/pool.h"
#include "constructor/platform/device/access.h"
#include "constructor/platform/device/device.h"
#include "constructor/platform/iommu/iommu.h"
#include "constructor/platform/pci.h"

static struct pci_bar mapped_bars[PCI_BAR_COUNT];

void device_memory_release(void)
{
    for (int bar = 0; bar < PCI_BAR_COUNT; bar++)
        mapped_bars[bar].bytes = 0;
}

bool device_has_registers_in(const struct component *component, uint64_t page)
{
    for (const struct pci_bar *bar = mapped_bars; bar < mapped_bars + PCI_BAR_COUNT; bar++) {
        if (bar->bytes && page + PAGE_BYTES > bar->address && page < bar->address + bar->bytes)
            return component_has(component, PLAN_GRANTS_NIC);
    }
    return false;
}

/* So many pages next in the caller's device area, after a guard page. None, if it is full. */
static struct pages next_pages(struct component *caller, uint64_t count)
{
    uint64_t offset = DEVICE_AREA + caller->instance.device_bytes + PAGE_BYTES;

    if (count >= (DEVICE_AREA_END - offset) / PAGE_BYTES)
        return (struct pages){0};
    caller->instance.device_bytes += (count + 1) * PAGE_BYTES;
    return (struct pages){caller, offset, count};
}

static long map_bar(uint32_t nic, uint32_t index)
{
    struct pci_bar bar;

    if (!pci_find_bar(nic, index, &bar) || bar.is_for_ports)
        return -ENXIO;
    /* The rest of its page may be another device's, which the IOMMU may let do anything. */
    if (bar.bytes < PAGE_BYTES && iommu_is_on())
        return -EACCES;
    uint64_t in_page = bar.address % PAGE_BYTES;
    struct component *caller = calling_component();
    struct pages pages = next_pages(caller, pages_for(in_page + bar.bytes));
    if (!pages.count || memory_map_device(pages, bar.address - in_page, MAP_WRITABLE, caller) < 0)
        return -ENOMEM;
    mapped_bars[index] =
        (struct pci_bar){.address = caller->base + pages.offset + in_page, .bytes = bar.bytes};
    return 0;
}

long serve_device_map_bar(uint32_t bar, uint64_t *address, uint64_t *bytes)
{
    long nic = bar < PCI_BAR_COUNT ? device_claim() : -ENXIO;

    if (nic < 0)
        return nic;
    job_lock(&calling_component()->pool_lock);
    long status = mapped_bars[bar].bytes ? 0 : map_bar(nic, bar);
    *address = mapped_bars[bar].address;
    *bytes = mapped_bars[bar].bytes;
    return unlock_pool_with(status);
}

long serve_device_dma_allocate(uint64_t pages, uint64_t *address, uint64_t *bus_address)
{
    struct component *caller = calling_component();
    long status = pages ? device_claim() : -EINVAL;

    if (status < 0)
        return status;
    job_lock(&caller->pool_lock);
    if (pages > pool_free_pages(caller))
        return unlock_pool_with(-ENOMEM);
    struct pages next = next_pages(caller, pages);
    if (!next.count || memory_map_adjacent_zeros(next, caller) < 0)
        return unlock_pool_with(-ENOMEM);
    *address = caller->base + next.offset;
    *bus_address = memory_physical_address(caller, next.offset);
    return unlock_pool_with(iommu_allow(*bus_address, pages) ? 0 : -ENOMEM);
}

long serve_device_has_iommu(void)
{
    long status = device_claim();

    return status < 0 ? status : unlock_with(iommu_is_on());
}
