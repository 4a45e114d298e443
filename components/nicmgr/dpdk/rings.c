/* Frames to and from one receive and one transmit queue. */
#include "backend.h"

#include <janus.h>
#include <rte_ethdev.h>

#include "../link.h"
#include "../net/state/tenants.h"

enum {
    /* Both rings, the backlog, spares, a burst and the refill for it, and a reply in the making. */
    SPARE_BUFFERS = LINK_BURST,
    OWN_BUFFERS = 2 * RING_DESCRIPTORS + LINK_BACKLOG + SPARE_BUFFERS + 2 * LINK_BURST + 2,
    /* A buffer with its headers, its place in the pool's stack and its share of a page table. */
    BUFFER_BYTES = 2448,
};

/* The NIC does not interrupt when it has room to send again. */
#define BACKLOG_RETRY_TIME MILLISECOND

__attribute__((used)) struct link_counters link_counters;

static struct rte_mempool *pool;
static struct rte_mbuf *backlog[LINK_BACKLOG];
static uint32_t backlog_length;

/* A request's buffer is warm, and is fit for a reply without a trip through the pool. */
static struct frame *spares[SPARE_BUFFERS];
static uint32_t spare_count;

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

size_t rings_pool_bytes(uint32_t buffers)
{
    return (size_t)(buffers + OWN_BUFFERS) * BUFFER_BYTES;
}

struct rte_mempool *rings_create_pool(uint32_t buffers)
{
    pool = pool_create(buffers + OWN_BUFFERS, sizeof(struct frame));
    return pool;
}

static __attribute__((noinline)) struct frame *take_from_pool(void)
{
    struct rte_mbuf *buffer = rte_pktmbuf_alloc(pool);

    return buffer ? frame_of(buffer) : NULL;
}

static __attribute__((noinline)) void return_to_pool(struct rte_mbuf *buffer)
{
    rte_pktmbuf_free(buffer);
}

struct frame *link_allocate(void)
{
    return spare_count ? spares[--spare_count] : take_from_pool();
}

void link_free(struct frame *frame)
{
    if (spare_count < SPARE_BUFFERS)
        spares[spare_count++] = frame;
    else
        return_to_pool(buffer_of(frame));
}

struct link_burst link_receive(bool (*take)(struct frame *))
{
    struct rte_mbuf *buffers[LINK_BURST];
    struct link_burst burst = {rte_eth_rx_burst(PORT, QUEUE, buffers, LINK_BURST), 0};

    link_counters.received += burst.frames;
    for (uint32_t i = 0; i < burst.frames; i++) {
        struct rte_mbuf *buffer = buffers[i];
        struct frame *frame = frame_of(buffer);

        frame->payload_bytes = buffer->data_len - sizeof(struct ethernet);
        /* That of a frame without a whole header has wrapped around. */
        if (buffer->nb_segs != 1 ||
            frame->payload_bytes > RTE_MBUF_DEFAULT_DATAROOM - sizeof(struct ethernet))
            return_to_pool(buffer);
        else
            burst.wanted += take(frame);
    }
    return burst;
}

static __attribute__((cold, noinline)) void keep_backlog_from(uint32_t first)
{
    for (uint32_t i = 0; i < backlog_length; i++)
        backlog[i] = backlog[first + i];
    timers_request(janus_now() + BACKLOG_RETRY_TIME);
}

void link_flush(void)
{
    if (backlog_length == 0)
        return;

    uint32_t taken = rte_eth_tx_burst(PORT, QUEUE, backlog, backlog_length);
    link_counters.sent += taken;
    backlog_length -= taken;
    if (backlog_length)
        keep_backlog_from(taken);
}

uint32_t link_backlog(void)
{
    return backlog_length;
}

static __attribute__((cold, noinline)) bool make_room(void)
{
    link_flush();
    return backlog_length < LINK_BACKLOG;
}

bool link_transmit(struct frame *frame)
{
    struct rte_mbuf *buffer = buffer_of(frame);

    if (backlog_length == LINK_BACKLOG && !make_room()) {
        link_free(frame);
        return false;
    }
    buffer->ol_flags = 0;
    buffer->data_len = sizeof(struct ethernet) + frame->payload_bytes;
    buffer->pkt_len = buffer->data_len;
    backlog[backlog_length++] = buffer;
    return true;
}
