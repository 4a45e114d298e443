#include "backend.h"

#include <rte_interrupts.h>
#include <rte_io.h>

enum {
    E1000_CAUSES = 0xc0,
    E1000_THROTTLING = 0xc4,
    E1000_SET_CAUSE = 0xc8,
    E1000_UNMASK = 0xd0,
    E1000_MASK = 0xd8,
    E1000_CAUSE_RECEIVED = 1 << 7,
};

enum {
    IXGBE_UNMASK = 0x880,
    IXGBE_MASK = 0x888,
};

static void *nic_register(uint32_t offset)
{
    return RTE_PTR_ADD(nic.mem_resource[0].addr, offset);
}

static void tune_e1000(void)
{
    /* The driver allows one interrupt in 17 ms. Under load we poll, so there is no need. */
    rte_write32(0, nic_register(E1000_THROTTLING));
    /* A first interrupt shows that its pin or message really leads to our line. */
    rte_write32(E1000_CAUSE_RECEIVED, nic_register(E1000_SET_CAUSE));
}

/*
 * The drivers follow each write with a read, which stalls the core until the NIC has answered. Only
 * this read is needed: it clears the cause, and must have done so before we look at the ring.
 */
static void switch_e1000(bool armed)
{
    if (!armed)
        (void)rte_read32(nic_register(E1000_CAUSES));
    rte_write32(E1000_CAUSE_RECEIVED, nic_register(armed ? E1000_UNMASK : E1000_MASK));
}

/* The driver would take the queue's number for its vector's. The cause clears itself. */
static void switch_ixgbe(bool armed)
{
    int vector = rte_intr_vec_list_index_get(nic.intr_handle, QUEUE);

    rte_write32(1U << vector, nic_register(armed ? IXGBE_UNMASK : IXGBE_MASK));
}

static const struct model models[] = {
    {
        .driver = "net_virtio",
        .bytes = 1 << 20,
        .uses_msix = true,
        .prepare = virtio_prepare,
    },
    {
        .driver = "net_e1000_em",
        .bytes = 1 << 20,
        .needs_rearming = true, /* which clears the cause */
        .needs_watching = true,
        .tune = tune_e1000,
        .switch_interrupt = switch_e1000,
    },
    {
        .driver = "net_ixgbe",
        .bytes = 5 << 20, /* it makes tables for 32,768 flow filters */
        .uses_msix = true,
        .needs_rearming = true, /* since an interrupt masks its own vector */
        .needs_watching = true,
        .switch_interrupt = switch_ixgbe,
    },
};

const struct model *model_of(const struct rte_pci_driver *driver)
{
    for (size_t i = 0; i < RTE_DIM(models); i++) {
        if (strcmp(models[i].driver, driver->driver.name) == 0)
            return &models[i];
    }
    return NULL;
}
