#include "errors.h"

#include "state/host.h"

static bool concerns_tenants(const struct icmp *icmp, bool is_ipv6)
{
    if (is_ipv6)
        return icmp->type >= ICMPV6_UNREACHABLE && icmp->type <= ICMPV6_TIME_EXCEEDED;
    return icmp->type == ICMP_UNREACHABLE || icmp->type == ICMP_TIME_EXCEEDED;
}

/* A quoted packet is cut off, so only its headers must fit. */
static bool find_quoted(const struct packet *packet, struct packet *quoted)
{
    uint8_t *start = (uint8_t *)packet->payload + sizeof(struct icmp);
    uint32_t bytes = packet->payload_bytes - sizeof(struct icmp);

    if (packet->is_ipv6) {
        if (bytes < sizeof(struct ipv6) + sizeof(struct quoted_transport) || !is_ipv6(start))
            return false;
        *quoted = packet_of_ipv6((struct ipv6 *)start);
        if (quoted->source.first == 0 || quoted->destination.first == 0)
            return false;
    } else {
        if (bytes < sizeof(struct ipv4) || *start != IPV4_WITHOUT_OPTIONS)
            return false;
        *quoted = packet_of_ipv4((struct ipv4 *)start);
    }
    return (uint8_t *)quoted->payload - start + sizeof(struct quoted_transport) <= bytes &&
           quoted->offset == 0 &&
           (quoted->protocol == PROTOCOL_TCP || quoted->protocol == PROTOCOL_UDP);
}

static struct icmp_error quoting(struct icmp head, const struct packet *quoted)
{
    return (struct icmp_error){
        .head = head,
        .source = quoted->source,
        .destination = quoted->destination,
        .payload_bytes = quoted->payload_bytes,
        .protocol = quoted->protocol,
        .transport = *(const struct quoted_transport *)quoted->payload,
    };
}

bool error_read(const struct packet *packet, struct icmp_error *error)
{
    struct packet quoted;

    if (!packet_is_icmp(packet) || !concerns_tenants(packet->payload, packet->is_ipv6) ||
        packet_checksum(packet) != 0 || !find_quoted(packet, &quoted))
        return false;
    *error = quoting(*(const struct icmp *)packet->payload, &quoted);
    return address_equal(error->source, packet->destination);
}

static struct icmp closed_port_head(struct address like)
{
    return address_is_ipv4(like)
               ? (struct icmp){.type = ICMP_UNREACHABLE, .code = ICMP_CODE_NO_PORT}
               : (struct icmp){.type = ICMPV6_UNREACHABLE, .code = ICMPV6_CODE_NO_PORT};
}

struct icmp_error error_for_closed_port(const struct packet *packet)
{
    return quoting(closed_port_head(packet->source), packet);
}

bool error_is_for_closed_port(const struct icmp_error *error)
{
    struct icmp head = closed_port_head(error->source);

    return error->head.type == head.type && error->head.code == head.code &&
           error->protocol == PROTOCOL_UDP;
}

struct frame *error_write(const struct icmp_error *error, struct address from)
{
    bool is_ipv4 = address_is_ipv4(error->source);
    uint32_t header = is_ipv4 ? sizeof(struct ipv4) : sizeof(struct ipv6);
    struct frame *frame =
        host_start_packet(from, error->source, is_ipv4 ? PROTOCOL_ICMP : PROTOCOL_ICMPV6,
                          sizeof error->head + header + sizeof error->transport);

    if (!frame)
        return NULL;

    struct icmp *head = packet_of(frame_payload(frame)).payload;
    uint8_t *quoted = (uint8_t *)(head + 1);
    *head = error->head;
    packet_write_header(quoted, error->source, error->destination, error->protocol,
                        error->payload_bytes);
    *(struct quoted_transport *)(quoted + header) = error->transport;
    icmp_set_checksum(frame_payload(frame));
    frame->may_be_answered = frame->is_call = false;
    return frame;
}
