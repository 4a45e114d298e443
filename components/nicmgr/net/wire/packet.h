/* A packet of either IP version, and changes to it that keep its checksums right. */
#pragma once

#include "checksum.h"
#include "ipv6.h"

struct packet {
    void *ip;
    struct address source;
    struct address destination;
    void *payload; /* after any fragment header */
    uint32_t payload_bytes;
    uint32_t id;
    uint32_t offset; /* of the payload in its datagram */
    uint8_t protocol;
    bool is_ipv6;
    bool is_fragment;
    bool has_more;
};

/* One end of a conversation is a tenant's port, and this is how that tenant sees it. */
struct conversation {
    struct address peer;
    uint16_t peer_port;
    uint16_t port;
    uint8_t protocol;
};

static inline bool is_ipv6(const void *ip)
{
    return *(const uint8_t *)ip >> 4 == 6;
}

/* How long the packet says it is, or 0 unless it and its headers fit in `bytes`. */
static inline uint32_t ipv6_sound_length(const struct ipv6 *ip, uint32_t bytes)
{
    if (bytes < sizeof *ip || !is_ipv6(ip))
        return 0;

    uint32_t payload = swap16(ip->payload_length);
    if (ip->protocol == PROTOCOL_FRAGMENT && payload < sizeof(struct ipv6_fragment))
        return 0;
    return payload <= bytes - sizeof *ip ? sizeof *ip + payload : 0;
}

/* For these three, the lengths in the header must have been checked. */
static inline struct packet packet_of_ipv4(struct ipv4 *ip)
{
    return (struct packet){
        .ip = ip,
        .source = address_of_ipv4(ip->source),
        .destination = address_of_ipv4(ip->destination),
        .payload = ipv4_payload(ip),
        .payload_bytes = ipv4_payload_bytes(ip),
        .id = ip->id,
        .offset = ipv4_offset(ip),
        .protocol = ip->protocol,
        .is_fragment = ipv4_is_fragment(ip),
        .has_more = ipv4_has_more(ip),
    };
}

static inline struct packet packet_of_ipv6(struct ipv6 *ip)
{
    struct packet packet = {
        .ip = ip,
        .source = ip->source,
        .destination = ip->destination,
        .payload = ip + 1,
        .payload_bytes = swap16(ip->payload_length),
        .protocol = ip->protocol,
        .is_ipv6 = true,
    };

    if (ip->protocol == PROTOCOL_FRAGMENT) {
        struct ipv6_fragment *fragment = packet.payload;

        packet.payload = fragment + 1;
        packet.payload_bytes -= sizeof *fragment;
        packet.id = fragment->id;
        packet.offset = swap16(fragment->offset) & IPV6_OFFSET_MASK;
        packet.protocol = fragment->protocol;
        packet.is_fragment = true;
        packet.has_more = swap16(fragment->offset) & IPV6_MORE_FRAGMENTS;
    }
    return packet;
}

static inline struct packet packet_of(void *ip)
{
    return is_ipv6(ip) ? packet_of_ipv6(ip) : packet_of_ipv4(ip);
}

/* NULL unless the packet starts with a whole TCP or UDP header. */
static inline struct ports *packet_ports(const struct packet *packet)
{
    const struct tcp *tcp = packet->payload;

    if (packet->offset != 0)
        return NULL;
    if (packet->protocol == PROTOCOL_UDP)
        return packet->payload_bytes >= sizeof(struct udp) ? packet->payload : NULL;
    if (packet->protocol != PROTOCOL_TCP || packet->payload_bytes < sizeof *tcp)
        return NULL;

    uint32_t header = tcp_header_bytes(tcp);
    return header >= sizeof *tcp && header <= packet->payload_bytes ? packet->payload : NULL;
}

/* For a packet that has ports: its TCP header, or NULL. */
static inline const struct tcp *packet_segment(const struct packet *packet)
{
    return packet->protocol == PROTOCOL_TCP ? packet->payload : NULL;
}

static inline bool segment_opens(const struct tcp *segment)
{
    return segment && (segment->flags & (TCP_SYN | TCP_ACK)) == TCP_SYN;
}

/* A whole message, with room for its header. Each IP version has its own ICMP. */
static inline bool packet_is_icmp(const struct packet *packet)
{
    return packet->protocol == (packet->is_ipv6 ? PROTOCOL_ICMPV6 : PROTOCOL_ICMP) &&
           !packet->is_fragment && packet->payload_bytes >= sizeof(struct icmp);
}

/* A fragment must fit in a datagram, and end where another can start unless it is the last. */
static inline bool packet_fits_datagram(const struct packet *packet)
{
    uint32_t counted_header = packet->is_ipv6 ? 0 : ipv4_header_bytes(packet->ip);

    return packet->payload_bytes > 0 &&
           counted_header + packet->offset + packet->payload_bytes <= IPV4_MAX_BYTES &&
           (!packet->has_more || packet->payload_bytes % IPV4_OFFSET_UNIT == 0);
}

/* Of a whole segment, datagram or ICMP message. The constant in mapped addresses sums to 0. */
static inline uint16_t packet_checksum(const struct packet *packet)
{
    uint64_t sum = 0;

    if (packet->protocol != PROTOCOL_ICMP) {
        sum = swap16(packet->protocol) + swap16((uint16_t)packet->payload_bytes);
        sum = checksum_add(sum, &packet->source, sizeof packet->source);
        sum = checksum_add(sum, &packet->destination, sizeof packet->destination);
    }
    return checksum_finish(checksum_add(sum, packet->payload, packet->payload_bytes));
}

/* For a packet that is never fragmented. Returns the header's length. */
static inline uint32_t packet_write_header(void *header, struct address source,
                                           struct address destination, uint8_t protocol,
                                           uint32_t payload_bytes)
{
    if (!address_is_ipv4(destination)) {
        *(struct ipv6 *)header = (struct ipv6){
            .version = IPV6_VERSION,
            .payload_length = swap16(payload_bytes),
            .protocol = protocol,
            .hops = IPV4_DEFAULT_HOPS,
            .source = source,
            .destination = destination,
        };
        return sizeof(struct ipv6);
    }
    *(struct ipv4 *)header = (struct ipv4){
        .version_and_words = IPV4_WITHOUT_OPTIONS,
        .length = swap16(sizeof(struct ipv4) + payload_bytes),
        .fragment = swap16(IPV4_DONT_FRAGMENT),
        .hops = IPV4_DEFAULT_HOPS,
        .protocol = protocol,
        .source = address_ipv4(source),
        .destination = address_ipv4(destination),
    };
    ipv4_set_checksum(header);
    return sizeof(struct ipv4);
}

/* Completes a frame's ICMP message. */
static inline void icmp_set_checksum(void *ip)
{
    struct packet packet = packet_of(ip);
    struct icmp *icmp = packet.payload;

    icmp->checksum = 0;
    icmp->checksum = packet_checksum(&packet);
}

/* In ones' complement, where only zeros add up to 0. */
static inline uint16_t add_with_carry(uint16_t a, uint16_t b)
{
    uint16_t sum;
    bool carry = __builtin_add_overflow(a, b, &sum);

    return sum + carry;
}

/* After RFC 1624, for a packet that has ports. A UDP checksum of 0 means that there is none. */
static inline void packet_note_change(const struct packet *packet, uint16_t from, uint16_t to)
{
    struct tcp *tcp = packet->payload;
    struct udp *udp = packet->payload;
    uint16_t growth = add_with_carry(to, ~from);

    if (packet->protocol == PROTOCOL_TCP)
        tcp->checksum = ~add_with_carry(~tcp->checksum, growth);
    else if (udp->checksum != 0)
        udp->checksum = add_with_carry(udp->checksum, ~growth);
}

static inline void packet_set_source_port(const struct packet *packet, uint16_t port)
{
    struct ports *ports = packet->payload;

    if (ports->source != port) {
        packet_note_change(packet, ports->source, port);
        ports->source = port;
    }
}

static inline void packet_set_destination_port(const struct packet *packet, uint16_t port)
{
    struct ports *ports = packet->payload;

    if (ports->destination != port) {
        packet_note_change(packet, ports->destination, port);
        ports->destination = port;
    }
}

/* For IPv4. The packet must have ports, or be a later fragment. */
static inline void packet_set_addresses(struct packet *packet, uint32_t source,
                                        uint32_t destination)
{
    struct ipv4 *ip = packet->ip;

    for (int shift = 0; packet->offset == 0 && shift <= 16; shift += 16) {
        packet_note_change(packet, ip->source >> shift, source >> shift);
        packet_note_change(packet, ip->destination >> shift, destination >> shift);
    }
    ip->source = source;
    ip->destination = destination;
    ip->checksum = 0;
    ip->checksum = checksum(ip, ipv4_header_bytes(ip));
    packet->source = address_of_ipv4(source);
    packet->destination = address_of_ipv4(destination);
}
