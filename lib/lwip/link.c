#include "link.h"

#include <interfaces/nic.h>
#include <lwip/ip4.h>
#include <lwip/netif.h>
#include <string.h>

#include "blocks.h"
#include "segments.h"

bool (*lwip_link_shortcut)(const void *packet, uint32_t length);
bool lwip_link_delivers_again;

/* It holds the received batch, then the one to send. */
static struct janus_region region;
static uint32_t batch_bytes;
static struct netif interface;
static size_t outgoing_bytes;

static size_t record_bytes(size_t length)
{
    return (NIC_RECORD_HEADER + length + NIC_RECORD_ALIGN - 1) & ~(size_t)(NIC_RECORD_ALIGN - 1);
}

long lwip_link_flush(void)
{
    uint32_t length = (uint32_t)outgoing_bytes;

    outgoing_bytes = 0;
    return length > 0 ? nic_send(region.id, batch_bytes, length) : 0;
}

void *lwip_link_add_packet(uint32_t length)
{
    /* If the NIC manager has failed, the round's last call says so too. */
    if (outgoing_bytes + record_bytes(length) > batch_bytes)
        lwip_link_flush();

    char *record = (char *)region.base + batch_bytes + outgoing_bytes;
    memcpy(record, &length, NIC_RECORD_HEADER);
    outgoing_bytes += record_bytes(length);
    return record + NIC_RECORD_HEADER;
}

static err_t put_packet(struct netif *from, struct pbuf *packet, const ip4_addr_t *next_hop)
{
    char *next = lwip_link_add_packet(packet->tot_len);

    (void)from;
    (void)next_hop;
    for (const struct pbuf *part = packet; part; part = part->next) {
        memcpy(next, part->payload, part->len);
        next += part->len;
    }
    return ERR_OK;
}

long lwip_link_exchange(uint64_t deadline)
{
    uint32_t length = (uint32_t)outgoing_bytes;
    ip4_addr_t address = {IPADDR_ANY};

    outgoing_bytes = 0;
    long status = nic_exchange(region.id, batch_bytes, length, deadline, &address.addr);
    /* lwIP ends the old address's connections. They outlast a time without any lease. */
    if (address.addr != netif_ip4_addr(&interface)->addr && address.addr != IPADDR_ANY)
        netif_set_ipaddr(&interface, &address);
    return status;
}

/* lwIP keeps fragments and early segments beyond their batch. */
static void deliver_copy(const void *bytes, uint32_t length)
{
    lwip_port_stock = lwip_input_stock;
    struct pbuf *packet = pbuf_alloc(PBUF_RAW, (u16_t)length, PBUF_RAM);
    lwip_port_stock = lwip_general_stock;

    if (packet) {
        memcpy(packet->payload, bytes, length);
        ip4_input(packet, &interface);
        lwip_port_take_back_repeat();
    }
}

bool lwip_link_deliver(size_t received_bytes)
{
    bool fragments = false;
    uint32_t length;

    for (size_t offset = 0; offset < received_bytes; offset += record_bytes(length)) {
        const char *record = (const char *)region.base + offset;

        memcpy(&length, record, NIC_RECORD_HEADER);
        if (length < IP_HLEN || length > NIC_MTU || offset + record_bytes(length) > batch_bytes)
            break;
        if (lwip_link_shortcut && lwip_link_shortcut(record + NIC_RECORD_HEADER, length))
            continue;

        const struct ip_hdr *header = (const struct ip_hdr *)(record + NIC_RECORD_HEADER);
        fragments |= (IPH_OFFSET(header) & PP_HTONS(IP_MF | IP_OFFMASK)) != 0;
        do {
            lwip_link_delivers_again = false;
            deliver_copy(header, length);
        } while (lwip_link_delivers_again);
    }
    return fragments;
}

static err_t describe(struct netif *added)
{
    added->output = put_packet;
    added->mtu = NIC_MTU;
    return ERR_OK;
}

long lwip_link_start(uint32_t bytes)
{
    const ip4_addr_t netmask = {IPADDR_BROADCAST};
    ip4_addr_t address;

    batch_bytes = bytes;
    long status = nic_address(&address.addr);
    if (status >= 0)
        status = nic_share((size_t)2 * batch_bytes, &region);
    if (status < 0)
        return status;

    netif_add(&interface, &address, &netmask, NULL, NULL, describe, ip4_input);
    netif_set_default(&interface);
    netif_set_link_up(&interface);
    netif_set_up(&interface);
    return 0;
}
