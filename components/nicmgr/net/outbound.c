#include "outbound.h"

#include <string.h>

#include "arp/arp.h"
#include "dhcp/message.h"
#include "state/host.h"
#include "wire/checksum.h"

static uint16_t take_id(struct tenant *tenant, uint64_t now)
{
    return swap16(identification_take(&tenant->ids, tenant->index, now));
}

static bool may_start_datagram(const struct tenant *tenant, const struct ipv4 *ip)
{
    const struct ports *ports = ipv4_ports(ip);

    if (!ports || tenant_of_port(ports->source) != tenant)
        return false;
    if (ip->protocol != PROTOCOL_UDP)
        return true;
    /* A server would take the tenant's word for the machine's, and might end its lease. */
    if (ports->destination == swap16(DHCP_SERVER_PORT) && host.uses_dhcp)
        return false;

    uint32_t claimed = swap16(((const struct udp *)ports)->length);
    return ipv4_has_more(ip) ? claimed > ipv4_payload_bytes(ip) : claimed == ipv4_payload_bytes(ip);
}

static bool continues(const struct open_datagram *datagram, const struct ipv4 *ip, uint64_t now)
{
    return now < datagram->closes_at && ipv4_offset(ip) == datagram->next_offset &&
           ip->id == datagram->tenant_id && ip->destination == datagram->destination &&
           ip->protocol == datagram->protocol;
}

static __attribute__((noinline)) bool admit_fragment(struct tenant *tenant, struct ipv4 *ip,
                                                     uint64_t now)
{
    struct open_datagram *datagram = &tenant->datagram;
    bool is_first = ipv4_offset(ip) == 0;

    if (!ipv4_fragment_fits(ip) ||
        !(is_first ? may_start_datagram(tenant, ip) : continues(datagram, ip, now)))
        return false;
    if (is_first) {
        *datagram = (struct open_datagram){
            .closes_at = now + IDENTIFICATION_USE_TIME,
            .destination = ip->destination,
            .tenant_id = ip->id,
            .wire_id = take_id(tenant, now),
            .protocol = ip->protocol,
        };
    }
    datagram->next_offset = ipv4_has_more(ip) ? ipv4_offset(ip) + ipv4_payload_bytes(ip) : 0;
    ip->id = datagram->wire_id;
    return true;
}

/* Whether the tenant may send the packet. If so, it has its identification. */
static bool admit(struct tenant *tenant, struct ipv4 *ip, uint32_t bytes, uint64_t now)
{
    if (ip->version_and_words != IPV4_WITHOUT_OPTIONS || swap16(ip->length) != bytes ||
        ip->source != host.address || !host_is_peer(ip->destination))
        return false;
    if (ipv4_is_fragment(ip))
        return admit_fragment(tenant, ip, now);
    if (!may_start_datagram(tenant, ip))
        return false;
    /* Only what a router may yet fragment needs a number. */
    if (bytes > IPV4_ALWAYS_FITS) {
        ip->id = take_id(tenant, now);
    } else {
        ip->id = 0;
        ip->fragment |= swap16(IPV4_DONT_FRAGMENT);
    }
    return true;
}

bool outbound_packet(struct tenant *tenant, const void *packet, uint32_t bytes, uint64_t now)
{
    if (bytes < sizeof(struct ipv4) || bytes > ETHERNET_MTU)
        return false;

    struct frame *frame = link_allocate();
    if (!frame)
        return false;

    struct ipv4 *ip = frame_payload(frame);
    memcpy(ip, packet, bytes);
    /* The compiler must not check the tenant's bytes in place of their copy. */
    __asm__ volatile("" ::: "memory");
    frame->payload_bytes = bytes;

    uint32_t next_hop = host_is_on_link(ip->destination) ? ip->destination : host.gateway;
    if (next_hop == 0 || !admit(tenant, ip, bytes, now)) {
        link_free(frame);
        return false;
    }
    ipv4_set_checksum(ip);
    return arp_send(tenant, frame, next_hop, now);
}
