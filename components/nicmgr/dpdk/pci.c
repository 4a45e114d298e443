/* A PCI bus with one device on it. A driver that is linked in registers itself, with its ids. */
#define ALLOW_EXPERIMENTAL_API /* rte_intr_instance_alloc */
#include "backend.h"

#include <errno.h>
#include <interfaces/device.h>
#include <rte_interrupts.h>

#include "../fail.h"

enum {
    CONFIG_IDS = 0x00,
    CONFIG_COMMAND = 0x04,
    CONFIG_CLASS = 0x08,
    CONFIG_SUBSYSTEM_IDS = 0x2c,
    COMMAND_PORTS = 1 << 0,
    COMMAND_MEMORY = 1 << 1,
    COMMAND_BUS_MASTER = 1 << 2,
    COMMAND_NO_PIN_INTERRUPT = 1 << 10,
};

static TAILQ_HEAD(, rte_pci_driver) drivers = TAILQ_HEAD_INITIALIZER(drivers);

struct rte_pci_device nic;
const struct model *nic_model;

void rte_pci_register(struct rte_pci_driver *driver)
{
    if (model_of(driver))
        TAILQ_INSERT_TAIL(&drivers, driver, next);
}

uint32_t pci_read(uint32_t offset, uint32_t bytes)
{
    uint32_t value = 0;
    long status = device_config_read(offset, bytes, &value);

    if (status < 0)
        FAIL("cannot read the NIC's PCI configuration: %s", janus_strerror(status));
    return value;
}

void pci_write(uint32_t offset, uint32_t bytes, uint32_t value)
{
    long status = device_config_write(offset, bytes, value);

    if (status < 0)
        FAIL("cannot write the NIC's PCI configuration: %s", janus_strerror(status));
}

static void identify(void)
{
    uint32_t address = 0;
    long status = device_locate(&address);

    if (status == -ENODEV)
        FAIL("this machine has no NIC: there is no Ethernet controller on PCI");
    if (status < 0)
        FAIL("cannot find the NIC: %s", janus_strerror(status));

    uint32_t ids = pci_read(CONFIG_IDS, 4);
    uint32_t subsystem_ids = pci_read(CONFIG_SUBSYSTEM_IDS, 4);
    nic.addr =
        (struct rte_pci_addr){address >> 16, address >> 8 & 0xff, address >> 3 & 0x1f, address & 7};
    nic.id = (struct rte_pci_id){
        .class_id = pci_read(CONFIG_CLASS, 4) >> 8,
        .vendor_id = (uint16_t)ids,
        .device_id = ids >> 16,
        .subsystem_vendor_id = (uint16_t)subsystem_ids,
        .subsystem_device_id = subsystem_ids >> 16,
    };
    int used = nic.addr.domain ? snprintf(nic.name, sizeof nic.name, "%04x:", nic.addr.domain) : 0;
    (void)snprintf(nic.name + used, sizeof nic.name - used, PCI_SHORT_PRI_FMT, nic.addr.bus,
                   nic.addr.devid, nic.addr.function);
    nic.device.name = nic.name;
    nic.kdrv = RTE_PCI_KDRV_NONE;
}

static struct rte_pci_driver *find_driver(void)
{
    for (struct rte_pci_driver *driver = TAILQ_FIRST(&drivers); driver;
         driver = TAILQ_NEXT(driver, next)) {
        for (const struct rte_pci_id *id = driver->id_table; id->vendor_id; id++) {
            if (id->vendor_id == nic.id.vendor_id && id->device_id == nic.id.device_id)
                return driver;
        }
    }
    return NULL;
}

static void map_bars(void)
{
    for (uint32_t bar = 0; bar < PCI_MAX_RESOURCE; bar++) {
        uint64_t address = 0;
        long status = device_map_bar(bar, &address, &nic.mem_resource[bar].len);

        if (status == -ENOMEM)
            fail_for_memory();
        if (status < 0 && status != -ENXIO)
            FAIL("cannot map the NIC's BAR %u: %s", bar, janus_strerror(status));
        nic.mem_resource[bar].addr = (void *)address;
    }
}

static void choose_nic(void)
{
    char passed[256] = "";

    do {
        size_t used = strlen(passed);

        identify();
        nic.driver = find_driver();
        if (nic.driver)
            return;
        (void)snprintf(passed + used, sizeof passed - used, "%s%04x:%04x at %s", used ? ", " : "",
                       nic.id.vendor_id, nic.id.device_id, nic.name);
    } while (device_next() == 0);
    FAIL("this machine has no supported NIC: there are drivers for virtio, e1000, e1000e and "
         "ixgbe, but none for PCI id %s",
         passed);
}

void pci_attach(void)
{
    choose_nic();
    nic_model = model_of(nic.driver);
    nic.intr_handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
    if (!nic.intr_handle)
        fail_for_memory();
    map_bars();

    /* Until the probe has reset it, the NIC may hold the addresses of an earlier driver's rings. */
    uint32_t command = pci_read(CONFIG_COMMAND, 2) | COMMAND_PORTS | COMMAND_MEMORY;
    pci_write(CONFIG_COMMAND, 2, (command | COMMAND_NO_PIN_INTERRUPT) & ~COMMAND_BUS_MASTER);
    vectors_attach();
    if (nic.driver->probe(nic.driver, &nic) != 0)
        FAIL("%s cannot drive the NIC at %s (PCI id %04x:%04x)", nic_model->driver, nic.name,
             nic.id.vendor_id, nic.id.device_id);
    command &= ~COMMAND_NO_PIN_INTERRUPT;
    if (interrupt_kind != INTERRUPT_PIN)
        command |= COMMAND_NO_PIN_INTERRUPT;
    pci_write(CONFIG_COMMAND, 2, command | COMMAND_BUS_MASTER);
    nic.device.driver = &nic.driver->driver;
}

int rte_pci_read_config(const struct rte_pci_device *device __rte_unused, void *buf, size_t len,
                        off_t offset)
{
    for (size_t i = 0; i < len; i++)
        ((uint8_t *)buf)[i] = pci_read(offset + i, 1);
    return (int)len;
}

/* The BARs are mapped before the probe, and for good. */
int rte_pci_map_device(struct rte_pci_device *dev __rte_unused)
{
    return 0;
}

void rte_pci_unmap_device(struct rte_pci_device *dev __rte_unused)
{
}
