/* MSI-X, MSI or the pin. Every interrupt of the NIC fires the line that the receive thread awaits.
 */
#include "backend.h"

#include <interfaces/device.h>

#include "../fail.h"

enum {
    CONFIG_STATUS = 0x06,
    CONFIG_FIRST_CAPABILITY = 0x34,
    STATUS_HAS_CAPABILITIES = 1 << 4,
    MOST_CAPABILITIES = 48,
    CAPABILITY_MSI = 0x05,
    CAPABILITY_MSIX = 0x11,
    CONTROL = 2, /* in both */
};

enum {
    MSI_ADDRESS = 4,
    MSI_ENABLE = 1 << 0,
    MSI_64_BITS = 1 << 7,
    MSI_MASKABLE = 1 << 8,
};

enum {
    MSIX_TABLE = 4,
    MSIX_LAST_VECTOR = 0x7ff,
    MSIX_MASK_ALL = 1 << 14,
    MSIX_ENABLE = 1 << 15,
    TABLE_BAR = 7,
};

struct msix_entry {
    uint32_t address_low;
    uint32_t address_high;
    uint32_t data;
    uint32_t masked;
};

enum interrupt_kind interrupt_kind;
uint32_t interrupt_line;

static uint32_t msix;

static uint32_t find_capability(uint32_t id)
{
    if (!(pci_read(CONFIG_STATUS, 2) & STATUS_HAS_CAPABILITIES))
        return 0;

    uint32_t offset = pci_read(CONFIG_FIRST_CAPABILITY, 1) & ~3U;
    for (int i = 0; offset && i < MOST_CAPABILITIES; i++) {
        if (pci_read(offset, 1) == id)
            return offset;
        offset = pci_read(offset + 1, 1) & ~3U;
    }
    return 0;
}

static bool use_msix(uint64_t message)
{
    msix = find_capability(CAPABILITY_MSIX);

    uint32_t vectors = msix ? (pci_read(msix + CONTROL, 2) & MSIX_LAST_VECTOR) + 1 : 0;
    /* The drivers give the queue the second. */
    if (vectors < 2)
        return false;

    uint32_t place = pci_read(msix + MSIX_TABLE, 4);
    uint32_t bar = place & TABLE_BAR;
    uint64_t offset = place - bar;
    if (bar >= PCI_MAX_RESOURCE ||
        offset + vectors * sizeof(struct msix_entry) > nic.mem_resource[bar].len)
        FAIL("the NIC at %s has its MSI-X table outside its BARs", nic.name);

    volatile struct msix_entry *table = RTE_PTR_ADD(nic.mem_resource[bar].addr, offset);
    pci_write(msix + CONTROL, 2, MSIX_ENABLE | MSIX_MASK_ALL);
    for (uint32_t i = 0; i < vectors; i++) {
        table[i].address_low = message >> 32;
        table[i].address_high = 0;
        table[i].data = (uint32_t)message;
        table[i].masked &= ~1U;
    }
    return true;
}

static bool use_msi(uint64_t message)
{
    uint32_t msi = find_capability(CAPABILITY_MSI);

    if (!msi)
        return false;

    uint32_t control = pci_read(msi + CONTROL, 2);
    uint32_t field = msi + MSI_ADDRESS;
    pci_write(field, 4, message >> 32);
    if (control & MSI_64_BITS)
        pci_write(field += 4, 4, 0);
    pci_write(field += 4, 2, (uint16_t)message);
    if (control & MSI_MASKABLE)
        pci_write(field + 4, 4, 0);
    pci_write(msi + CONTROL, 2, MSI_ENABLE);
    return true;
}

void vectors_attach(void)
{
    uint64_t message = 0;
    long status = device_interrupt(&interrupt_line, &message);

    if (status < 0)
        FAIL("cannot get an interrupt for the NIC: %s", janus_strerror(status));
    if (nic_model->uses_msix)
        interrupt_kind = use_msix(message) ? INTERRUPT_MSIX : INTERRUPT_NONE;
    else if (use_msi(message))
        interrupt_kind = INTERRUPT_MSI;
    else
        interrupt_kind = device_route_pin() == 0 ? INTERRUPT_PIN : INTERRUPT_NONE;
}

/* Drivers mask only while they set the NIC up. Nobody waits then, so the other kinds need not. */
void vectors_mask(bool masked)
{
    if (interrupt_kind == INTERRUPT_MSIX)
        pci_write(msix + CONTROL, 2, masked ? MSIX_ENABLE | MSIX_MASK_ALL : MSIX_ENABLE);
}
