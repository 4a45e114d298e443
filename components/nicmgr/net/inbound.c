#include "inbound.h"

#include "arp/arp.h"
#include "dhcp/dhcp.h"
#include "dhcp/message.h"
#include "fragments.h"
#include "replies.h"
#include "state/host.h"
#include "wire/checksum.h"

static __attribute__((noinline)) bool has_sound_options(const struct ipv4 *ip)
{
    uint32_t header = ipv4_header_bytes(ip);

    return ip->version_and_words >> 4 == 4 && header > sizeof *ip && header <= swap16(ip->length) &&
           checksum(ip, header) == 0;
}

static bool holds_sound_packet(const struct frame *frame)
{
    const struct ipv4 *ip = frame_payload(frame);

    if (frame->ethernet->type != swap16(ETHERNET_IPV4) || mac_is_group(&frame->ethernet->source) ||
        frame->payload_bytes < sizeof *ip)
        return false;

    uint32_t length = swap16(ip->length);
    if (length > frame->payload_bytes || length - sizeof *ip > ETHERNET_MTU - sizeof *ip)
        return false;
    if (ip->version_and_words != IPV4_WITHOUT_OPTIONS)
        return has_sound_options(ip);
    return checksum(ip, sizeof *ip) == 0;
}

/* Whether it holds a sound packet from another machine to this one. */
static bool is_packet_for_us(const struct frame *frame)
{
    const struct ipv4 *ip = frame_payload(frame);

    return mac_equal(&frame->ethernet->destination, &host.mac) && holds_sound_packet(frame) &&
           ip->destination == host.address && host.address && host_is_peer(ip->source);
}

/* DHCP's replies may be broadcast, or go to an address that is not ours yet. */
static bool is_for_dhcp(const struct frame *frame)
{
    const struct ipv4 *ip = frame_payload(frame);

    if (!host.uses_dhcp || !holds_sound_packet(frame) || ipv4_is_fragment(ip))
        return false;

    const struct ports *ports = ipv4_ports(ip);
    return ports && ip->protocol == PROTOCOL_UDP && ports->destination == swap16(DHCP_CLIENT_PORT);
}

/* Takes a frame that is for no tenant. */
static __attribute__((noinline)) void answer(struct frame *frame)
{
    const struct ethernet *ethernet = frame->ethernet;
    const struct ipv4 *ip = frame_payload(frame);
    bool is_heard = mac_equal(&ethernet->destination, &host.mac) ||
                    mac_equal(&ethernet->destination, &BROADCAST_MAC);

    if (is_heard && ethernet->type == swap16(ETHERNET_ARP)) {
        uint64_t now = clock_now();

        if (arp_receive(frame, now))
            dhcp_conflict(now);
    } else if (is_heard && is_for_dhcp(frame)) {
        dhcp_receive(frame, clock_now());
    } else if (is_packet_for_us(frame)) {
        if (ip->protocol == PROTOCOL_ICMP)
            reply_to_ping(frame);
        else if (ip->protocol == PROTOCOL_TCP && ipv4_ports(ip))
            reply_with_reset(frame);
    }
    link_free(frame);
}

bool inbound_frame(struct frame *frame)
{
    const struct ipv4 *ip = frame_payload(frame);

    if (is_packet_for_us(frame)) {
        frame->payload_bytes = swap16(ip->length); /* without Ethernet's padding */
        if (ipv4_is_fragment(ip))
            return fragments_receive(frame, clock_now());

        const struct ports *ports = ipv4_ports(ip);
        struct tenant *tenant = ports ? tenant_of_port(ports->destination) : NULL;
        if (tenant)
            return tenant_deliver(tenant, frame);
    }
    answer(frame);
    return false;
}
