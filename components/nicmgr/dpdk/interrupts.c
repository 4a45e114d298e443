/* MSI-X. Every vector of the NIC fires the one line that the receive thread waits on. */
#define ALLOW_EXPERIMENTAL_API /* rte_intr_instance_alloc */
#include "backend.h"

#include <interfaces/device.h>
#include <interfaces/sched.h>
#include <rte_interrupts.h>

#include "../fail.h"
#include "../link.h"

enum {
    CONFIG_FIRST_CAPABILITY = 0x34,
    MOST_CAPABILITIES = 48,
    CAPABILITY_MSIX = 0x11,
    MSIX_CONTROL = 2,
    MSIX_TABLE = 4,
    CONTROL_LAST_VECTOR = 0x7ff,
    CONTROL_MASK_ALL = 1 << 14,
    CONTROL_ENABLE = 1 << 15,
    TABLE_BAR = 7,
};

struct msix_entry {
    uint32_t address_low;
    uint32_t address_high;
    uint32_t data;
    uint32_t masked;
};

static uint32_t capability;
static uint32_t line;

static uint32_t find_capability(uint32_t id)
{
    uint32_t offset = pci_read(CONFIG_FIRST_CAPABILITY, 1) & ~3U;

    for (int i = 0; offset && i < MOST_CAPABILITIES; i++) {
        if (pci_read(offset, 1) == id)
            return offset;
        offset = pci_read(offset + 1, 1) & ~3U;
    }
    return 0;
}

static void fill_table(const struct rte_pci_device *device, uint64_t message)
{
    uint32_t vectors = (pci_read(capability + MSIX_CONTROL, 2) & CONTROL_LAST_VECTOR) + 1;
    uint32_t place = pci_read(capability + MSIX_TABLE, 4);
    uint32_t bar = place & TABLE_BAR;
    uint64_t offset = place - bar;

    if (bar >= PCI_MAX_RESOURCE ||
        offset + vectors * sizeof(struct msix_entry) > device->mem_resource[bar].len)
        FAIL("the NIC at %s has its MSI-X table outside its BARs", device->name);

    volatile struct msix_entry *table = RTE_PTR_ADD(device->mem_resource[bar].addr, offset);
    for (uint32_t i = 0; i < vectors; i++) {
        table[i].address_low = message >> 32;
        table[i].address_high = 0;
        table[i].data = (uint32_t)message;
        table[i].masked &= ~1U;
    }
}

void interrupts_attach(struct rte_pci_device *device)
{
    uint64_t message = 0;

    capability = find_capability(CAPABILITY_MSIX);
    if (!capability)
        FAIL("the NIC at %s is not supported: it has no MSI-X", device->name);

    long status = device_interrupt(&line, &message);
    if (status < 0)
        FAIL("cannot get an interrupt for the NIC: %s", janus_strerror(status));
    device->intr_handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
    rte_intr_disable(device->intr_handle);
    fill_table(device, message);
}

void link_wait(void)
{
    long status = sched_interrupt_wait(line, JANUS_FOREVER);

    if (status < 0 && status != -EINTR)
        FAIL("cannot wait for the NIC's interrupt: %s", janus_strerror(status));
}

int rte_intr_enable(const struct rte_intr_handle *intr_handle __rte_unused)
{
    pci_write(capability + MSIX_CONTROL, 2, CONTROL_ENABLE);
    return 0;
}

int rte_intr_disable(const struct rte_intr_handle *intr_handle __rte_unused)
{
    pci_write(capability + MSIX_CONTROL, 2, CONTROL_ENABLE | CONTROL_MASK_ALL);
    return 0;
}

/* A message needs no acknowledgement. */
int rte_intr_ack(const struct rte_intr_handle *intr_handle __rte_unused)
{
    return 0;
}

int rte_intr_cap_multiple(struct rte_intr_handle *intr_handle __rte_unused)
{
    return 1;
}

/* Linux has a descriptor for each queue; here the vectors lead to the line already. */
int rte_intr_efd_enable(struct rte_intr_handle *intr_handle, uint32_t nb_efd)
{
    return rte_intr_nb_efd_set(intr_handle, (int)nb_efd);
}

void rte_intr_efd_disable(struct rte_intr_handle *intr_handle)
{
    rte_intr_nb_efd_set(intr_handle, 0);
}

/* Drivers use callbacks to report changes of the link's state, which the manager does not use. */
int rte_intr_callback_register(const struct rte_intr_handle *intr_handle __rte_unused,
                               rte_intr_callback_fn cb __rte_unused, void *cb_arg __rte_unused)
{
    return -ENOTSUP;
}

int rte_intr_callback_unregister(const struct rte_intr_handle *intr_handle __rte_unused,
                                 rte_intr_callback_fn cb __rte_unused, void *cb_arg __rte_unused)
{
    return -ENOENT;
}
