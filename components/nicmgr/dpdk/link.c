/* One receive and one transmit queue of DPDK's only port. Nothing here is particular to virtio. */
#define ALLOW_EXPERIMENTAL_API /* rte_eth_get_monitor_addr */
#include "backend.h"

#include <janus.h>
#include <rte_errno.h>
#include <rte_ethdev.h>

#include "../fail.h"
#include "../link.h"
#include "../net/tenants.h"

enum {
    PORT = 0,
    QUEUE = 0,
    RING_DESCRIPTORS = 256,
    /* Both rings, the backlog, a burst and the refill for it, and a reply in the making. */
    OWN_BUFFERS = 2 * RING_DESCRIPTORS + LINK_BACKLOG + 2 * LINK_BURST + 2,
    /* A buffer with its headers, its place in the pool's stack and its share of a page table. */
    BUFFER_BYTES = 2448,
    DRIVER_BYTES = 1 << 20,
};

/* The NIC does not interrupt when it has room to send again. */
#define BACKLOG_RETRY_TIME MILLISECOND

struct link_counters link_counters;

static struct rte_mempool *pool;
static struct rte_mbuf *backlog[LINK_BACKLOG];
static uint32_t backlog_length;

/* A frame lies in the private bytes that follow its buffer's header. */
static struct frame *frame_of(struct rte_mbuf *buffer)
{
    struct frame *frame = (struct frame *)(buffer + 1);

    frame->ethernet = rte_pktmbuf_mtod(buffer, struct ethernet *);
    return frame;
}

static struct rte_mbuf *buffer_of(struct frame *frame)
{
    return (struct rte_mbuf *)frame - 1;
}

static void require(int status, const char *step)
{
    if (status < 0)
        FAIL("cannot %s: %s", step, rte_strerror(-status));
}

size_t link_memory(uint32_t buffers)
{
    return DRIVER_BYTES + (size_t)(buffers + OWN_BUFFERS) * BUFFER_BYTES;
}

const char *link_start(uint32_t buffers, struct mac *mac)
{
    const char *driver = pci_attach();
    const struct rte_eth_conf configuration = {.intr_conf.rxq = 1};
    struct rte_power_monitor_cond condition;
    struct rte_ether_addr address;

    pool = pool_create(buffers + OWN_BUFFERS, sizeof(struct frame));
    require(rte_eth_dev_configure(PORT, 1, 1, &configuration), "configure the NIC");
    require(rte_eth_rx_queue_setup(PORT, QUEUE, RING_DESCRIPTORS, 0, NULL, pool),
            "set up the NIC's receive queue");
    require(rte_eth_tx_queue_setup(PORT, QUEUE, RING_DESCRIPTORS, 0, NULL),
            "set up the NIC's transmit queue");
    require(rte_eth_dev_start(PORT), "start the NIC");
    require(rte_eth_dev_rx_intr_enable(PORT, QUEUE), "arm the NIC's interrupt");
    require(rte_eth_get_monitor_addr(PORT, QUEUE, &condition), "watch the NIC's receive queue");
    require(rte_eth_macaddr_get(PORT, &address), "read the NIC's MAC address");
    memcpy(mac, &address, sizeof *mac);
    return driver;
}

struct frame *link_allocate(void)
{
    struct rte_mbuf *buffer = rte_pktmbuf_alloc(pool);

    return buffer ? frame_of(buffer) : NULL;
}

void link_free(struct frame *frame)
{
    rte_pktmbuf_free_seg(buffer_of(frame));
}

uint32_t link_receive(struct frame *frames[LINK_BURST])
{
    struct rte_mbuf *buffers[LINK_BURST];
    uint32_t received = rte_eth_rx_burst(PORT, QUEUE, buffers, LINK_BURST);
    uint32_t kept = 0;

    link_counters.received += received;
    for (uint32_t i = 0; i < received; i++) {
        struct rte_mbuf *buffer = buffers[i];

        if (buffer->nb_segs != 1 || buffer->data_len < sizeof(struct ethernet)) {
            rte_pktmbuf_free(buffer);
            continue;
        }
        frames[kept] = frame_of(buffer);
        frames[kept++]->payload_bytes = buffer->data_len - sizeof(struct ethernet);
    }
    return kept;
}

/*
 * A short burst does not show that the ring is empty: the driver rounds bursts off, and leaves out
 * the frames that it drops. But it can name a word of the ring that does.
 */
bool link_has_more(void)
{
    struct rte_power_monitor_cond condition;

    rte_eth_get_monitor_addr(PORT, QUEUE, &condition);
    uint64_t word = condition.size == sizeof(uint16_t) ? *(volatile uint16_t *)condition.addr
                                                       : *(volatile uint32_t *)condition.addr;
    return condition.fn(word, condition.opaque) != 0;
}

bool link_arm(bool armed)
{
    static bool is_armed = true;

    if (armed == is_armed)
        return false;
    is_armed = armed;
    if (armed)
        rte_eth_dev_rx_intr_enable(PORT, QUEUE);
    else
        rte_eth_dev_rx_intr_disable(PORT, QUEUE);
    return true;
}

void link_flush(void)
{
    if (backlog_length == 0)
        return;

    uint32_t taken = rte_eth_tx_burst(PORT, QUEUE, backlog, backlog_length);
    link_counters.sent += taken;
    backlog_length -= taken;
    if (backlog_length == 0)
        return;
    for (uint32_t i = 0; i < backlog_length; i++)
        backlog[i] = backlog[taken + i];
    timers_request(janus_now() + BACKLOG_RETRY_TIME);
}

uint32_t link_backlog(void)
{
    return backlog_length;
}

bool link_transmit(struct frame *frame)
{
    struct rte_mbuf *buffer = buffer_of(frame);

    if (backlog_length == LINK_BACKLOG)
        link_flush();
    if (backlog_length == LINK_BACKLOG) {
        link_free(frame);
        return false;
    }
    buffer->data_len = sizeof(struct ethernet) + frame->payload_bytes;
    buffer->pkt_len = buffer->data_len;
    backlog[backlog_length++] = buffer;
    return true;
}
