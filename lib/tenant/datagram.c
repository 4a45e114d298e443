#include "datagram.h"

#include <lwip/def.h>
#include <lwip/prot/ip.h>
#include <lwip/prot/ip4.h>
#include <lwip/prot/udp.h>
#include <string.h>

#include "lib/lwip/link.h"

enum {
    IPV4_WITHOUT_OPTIONS = 0x45,
};

struct headers {
    struct ip_hdr ip;
    struct udp_hdr udp;
};

/* The ones' complement sum of the datagram and its pseudo header. */
static uint16_t sum_of(const struct headers *packet)
{
    /* The two addresses lie right before the datagram. */
    int length = (int)(2 * sizeof packet->ip.src) + lwip_ntohs(packet->udp.len);
    uint32_t sum =
        lwip_port_checksum(&packet->ip.src, length) + PP_HTONS(IP_PROTO_UDP) + packet->udp.len;

    return (uint16_t)((sum + (sum << 16 | sum >> 16)) >> 16);
}

static struct datagram contents_of(const struct headers *packet, uint32_t length)
{
    return (struct datagram){
        .endpoints = {packet->ip.src.addr, packet->ip.dest.addr, packet->udp.src, packet->udp.dest},
        .bytes = (const char *)(packet + 1),
        .length = length - sizeof *packet,
    };
}

bool datagram_parse(const void *packet, uint32_t length, struct datagram *datagram)
{
    const struct headers *headers = packet;
    const struct ip_hdr *ip = &headers->ip;
    const struct udp_hdr *udp = &headers->udp;

    if (length < sizeof *headers || IPH_PROTO(ip) != IP_PROTO_UDP ||
        ip->_v_hl != IPV4_WITHOUT_OPTIONS || (IPH_OFFSET(ip) & PP_HTONS(IP_MF | IP_OFFMASK)) ||
        lwip_ntohs(udp->len) != length - sizeof *ip ||
        (udp->chksum != 0 && sum_of(headers) != UINT16_MAX))
        return false;
    *datagram = contents_of(headers, length);
    return true;
}

uint32_t datagram_parse_start(const void *packet, uint32_t length, struct datagram *start)
{
    const struct headers *headers = packet;
    const struct ip_hdr *ip = &headers->ip;

    if (length < sizeof *headers || IPH_PROTO(ip) != IP_PROTO_UDP ||
        ip->_v_hl != IPV4_WITHOUT_OPTIONS ||
        (IPH_OFFSET(ip) & PP_HTONS(IP_MF | IP_OFFMASK)) != PP_HTONS(IP_MF) ||
        lwip_ntohs(headers->udp.len) < sizeof headers->udp)
        return 0;
    *start = contents_of(headers, length);
    return lwip_ntohs(headers->udp.len) - sizeof headers->udp;
}

void datagram_send(const struct endpoints *endpoints, const char *bytes, uint16_t length)
{
    struct headers *packet = lwip_link_add_packet(sizeof *packet + length);

    *packet = (struct headers){
        .ip = {._v_hl = IPV4_WITHOUT_OPTIONS,
               ._len = lwip_htons(sizeof *packet + length),
               ._ttl = UDP_TTL,
               ._proto = IP_PROTO_UDP,
               .src = {endpoints->local_address},
               .dest = {endpoints->remote_address}},
        .udp = {.src = endpoints->local_port,
                .dest = endpoints->remote_port,
                .len = lwip_htons(sizeof packet->udp + length)},
    };
    memcpy(packet + 1, bytes, length);
    uint16_t checksum = (uint16_t)~sum_of(packet);
    packet->udp.chksum = checksum ? checksum : UINT16_MAX; /* 0 would mean that there is none */
}
