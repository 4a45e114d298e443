/* Starts DPDK's only port, and watches its link. */
#include "backend.h"

#include <janus.h>
#include <rte_errno.h>
#include <rte_ethdev.h>

#include "../fail.h"
#include "../link.h"

#define WATCH_TIME_WHILE_DOWN (100 * MILLISECOND)
#define WATCH_TIME_WHILE_UP SECOND

enum {
    /* Until the NIC is known. No model needs less. */
    LEAST_DRIVER_BYTES = 1 << 20
};

static void require(int status, const char *step)
{
    if (status < 0)
        FAIL("cannot %s: %s", step, rte_strerror(-status));
}

size_t link_memory(uint32_t buffers)
{
    return (nic_model ? nic_model->bytes : LEAST_DRIVER_BYTES) + rings_pool_bytes(buffers);
}

const char *link_start(uint32_t buffers, struct mac *mac)
{
    pci_attach();

    const struct rte_eth_conf configuration = {.intr_conf.rxq = interrupt_kind != INTERRUPT_NONE};
    struct rte_mempool *pool = rings_create_pool(buffers);
    struct rte_ether_addr address;

    require(rte_eth_dev_configure(PORT, 1, 1, &configuration), "configure the NIC");
    if (nic_model->prepare)
        nic_model->prepare();
    require(rte_eth_rx_queue_setup(PORT, QUEUE, RING_DESCRIPTORS, 0, NULL, pool),
            "set up the NIC's receive queue");
    require(rte_eth_tx_queue_setup(PORT, QUEUE, RING_DESCRIPTORS, 0, NULL),
            "set up the NIC's transmit queue");
    require(rte_eth_dev_start(PORT), "start the NIC");
    require(rte_eth_macaddr_get(PORT, &address), "read the NIC's MAC address");
    link_arm(true);
    if (nic_model->tune)
        nic_model->tune();
    memcpy(mac, &address, sizeof *mac);
    return nic_model->driver;
}

void link_hear_groups(void)
{
    int status = rte_eth_allmulticast_enable(PORT);

    /* A virtio device that cannot be told has no filter. */
    if (status != -ENOTSUP)
        require(status, "have the NIC take multicast frames");
}

/*
 * All interrupts share one line, and asking the NIC for each one's cause would slow every packet.
 * So the driver's handler runs by the clock. It finds the causes all the same.
 */
struct link_state link_watch(uint64_t now)
{
    struct rte_eth_link link = {0};

    /* ixgbe's handler would forget that the link is being set up, and that would start over. */
    if (driver_thread_is_running())
        return (struct link_state){false, now + WATCH_TIME_WHILE_DOWN};
    if (nic_model->needs_watching)
        interrupts_run_handler();

    uint64_t next_alarm = alarms_run(now);
    bool is_up = rte_eth_link_get_nowait(PORT, &link) == 0 && link.link_status;
    uint64_t next = now + (is_up ? WATCH_TIME_WHILE_UP : WATCH_TIME_WHILE_DOWN);
    if (is_up && !nic_model->needs_watching)
        next = NEVER;
    return (struct link_state){is_up, RTE_MIN(next, next_alarm)};
}
