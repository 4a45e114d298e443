/* The I/O ports of legacy virtio. Each access is a call to the constructor. */
#include "backend.h"

#include <interfaces/device.h>
#include <rte_eal.h>

#include "../fail.h"

static void require(long status)
{
    if (status < 0)
        FAIL("cannot reach the ports of the NIC at %s: %s", nic.name, janus_strerror(status));
}

static uint32_t next_piece(size_t left)
{
    if (left >= 4)
        return 4;
    return left >= 2 ? 2 : 1;
}

int rte_eal_iopl_init(void)
{
    return 0;
}

int rte_pci_ioport_map(struct rte_pci_device *dev, int bar, struct rte_pci_ioport *p)
{
    *p = (struct rte_pci_ioport){.dev = dev, .base = bar};
    return 0;
}

int rte_pci_ioport_unmap(struct rte_pci_ioport *p __rte_unused)
{
    return 0;
}

void rte_pci_ioport_read(struct rte_pci_ioport *p, void *data, size_t len, off_t offset)
{
    for (size_t done = 0, bytes = 0; done < len; done += bytes) {
        uint32_t value = 0;

        bytes = next_piece(len - done);
        require(device_port_read(p->base, offset + done, bytes, &value));
        memcpy((char *)data + done, &value, bytes);
    }
}

void rte_pci_ioport_write(struct rte_pci_ioport *p, const void *data, size_t len, off_t offset)
{
    for (size_t done = 0, bytes = 0; done < len; done += bytes) {
        uint32_t value = 0;

        bytes = next_piece(len - done);
        memcpy(&value, (const char *)data + done, bytes);
        require(device_port_write(p->base, offset + done, bytes, value));
    }
}
