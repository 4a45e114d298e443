#include "backend.h"

#include <rte_io.h>

enum {
    E1000_THROTTLING = 0xc4,
    E1000_SET_CAUSE = 0xc8,
    E1000_CAUSE_RECEIVED = 1 << 7,
};

static void tune_e1000(void)
{
    char *registers = nic.mem_resource[0].addr;

    /* The driver allows one interrupt in 17 ms. Under load we poll, so there is no need. */
    rte_write32(0, registers + E1000_THROTTLING);
    /* A first interrupt shows that its pin really leads to our line. */
    rte_write32(E1000_CAUSE_RECEIVED, registers + E1000_SET_CAUSE);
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
    },
    {
        .driver = "net_ixgbe",
        .bytes = 5 << 20, /* it makes tables for 32,768 flow filters */
        .uses_msix = true,
        .needs_rearming = true, /* since an interrupt masks its own vector */
        .needs_watching = true,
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
