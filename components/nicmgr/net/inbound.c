#include "inbound.h"

#include "arp.h"
#include "checksum.h"
#include "fragments.h"
#include "host.h"
#include "replies.h"

/* Whether the frame holds a sound IPv4 packet from another machine to this one. */
static bool is_packet_for_us(const struct frame *frame)
{
    const struct ipv4 *ip = frame_payload(frame);

    if (frame->ethernet->type != swap16(ETHERNET_IPV4) ||
        !mac_equal(&frame->ethernet->destination, &host.mac) ||
        mac_is_group(&frame->ethernet->source) || frame->payload_bytes < sizeof *ip)
        return false;

    uint32_t header = ipv4_header_bytes(ip);
    uint32_t length = swap16(ip->length);
    if (ip->version_and_words >> 4 != 4 || header < sizeof *ip || length < header ||
        length > frame->payload_bytes || length > ETHERNET_MTU)
        return false;

    /* Summed apart, the fixed part takes no loop. */
    uint64_t sum = checksum_add(checksum_add(0, ip, sizeof *ip), ip + 1, header - sizeof *ip);
    return checksum_finish(sum) == 0 && ip->destination == host.address && host_is_peer(ip->source);
}

static bool receive_packet(struct frame *frame, uint64_t now)
{
    const struct ipv4 *ip = frame_payload(frame);

    frame->payload_bytes = swap16(ip->length); /* without Ethernet's padding */
    if (ipv4_is_fragment(ip))
        return fragments_receive(frame, now);

    const struct ports *ports = ipv4_ports(ip);
    struct tenant *tenant = ports ? tenant_of_port(ports->destination) : NULL;
    if (tenant)
        return tenant_deliver(tenant, frame);

    if (ip->protocol == PROTOCOL_ICMP)
        reply_to_ping(frame);
    else if (ip->protocol == PROTOCOL_TCP && ports)
        reply_with_reset(frame);
    link_free(frame);
    return false;
}

bool inbound_frame(struct frame *frame, uint64_t now)
{
    const struct ethernet *ethernet = frame->ethernet;

    if (is_packet_for_us(frame))
        return receive_packet(frame, now);
    if (ethernet->type == swap16(ETHERNET_ARP) &&
        (mac_equal(&ethernet->destination, &host.mac) ||
         mac_equal(&ethernet->destination, &BROADCAST_MAC)))
        arp_receive(frame, now);
    link_free(frame);
    return false;
}
