#include "replies.h"

#include <string.h>

#include "errors.h"
#include "state/host.h"

static struct frame *start_reply(const struct packet *request, uint32_t payload_bytes)
{
    return host_start_packet(request->destination, request->source, request->protocol,
                             payload_bytes);
}

static void send_back(struct frame *reply, const struct frame *request)
{
    host_transmit(reply, &request->ethernet->source, ethernet_type_of(reply));
}

void reply_to_ping(const struct frame *request)
{
    const struct packet packet = packet_of(frame_payload(request));
    const struct icmp *ping = packet.payload;

    if (ping->type != (packet.is_ipv6 ? ICMPV6_ECHO_REQUEST : ICMP_ECHO_REQUEST) ||
        ping->code != 0 || packet_checksum(&packet) != 0)
        return;

    struct frame *reply = start_reply(&packet, packet.payload_bytes);
    if (!reply)
        return;

    struct icmp *echo = packet_of(frame_payload(reply)).payload;
    memcpy(echo, ping, packet.payload_bytes);
    echo->type = packet.is_ipv6 ? ICMPV6_ECHO_REPLY : ICMP_ECHO_REPLY;
    icmp_set_checksum(frame_payload(reply));
    send_back(reply, request);
}

struct frame *reply_make_reset(const struct packet *request)
{
    const struct tcp *segment = request->payload;

    if (segment->flags & TCP_RST || packet_checksum(request) != 0)
        return NULL;

    struct frame *reply = start_reply(request, sizeof(struct tcp));
    if (!reply)
        return NULL;

    const struct packet packet = packet_of(frame_payload(reply));
    struct tcp *reset = packet.payload;
    *reset = (struct tcp){
        .ports = {.source = segment->ports.destination, .destination = segment->ports.source},
        .words = sizeof *reset / 4 << 4,
        .flags = TCP_RST,
    };
    /* The peer believes a reset only if its numbers fit the segment that it sent. */
    if (segment->flags & TCP_ACK) {
        reset->sequence = segment->acknowledgement;
    } else {
        uint32_t length = request->payload_bytes - tcp_header_bytes(segment) +
                          !!(segment->flags & TCP_SYN) + !!(segment->flags & TCP_FIN);

        reset->flags |= TCP_ACK;
        reset->acknowledgement = swap32(swap32(segment->sequence) + length);
    }
    reset->checksum = packet_checksum(&packet);
    return reply;
}

static struct frame *error_for(const struct packet *request, uint64_t now)
{
    static uint64_t paid_until;
    const struct udp *udp = request->payload;
    const struct icmp_error error = error_for_closed_port(request);

    if (paid_until >= now + REFUSAL_BURST * REFUSAL_INTERVAL ||
        (udp->checksum && packet_checksum(request) != 0))
        return NULL;
    paid_until = (paid_until > now ? paid_until : now) + REFUSAL_INTERVAL;
    return error_write(&error, request->destination);
}

void reply_with_refusal(const struct frame *request, uint64_t now)
{
    const struct packet packet = packet_of(frame_payload(request));
    struct frame *reply =
        packet.protocol == PROTOCOL_TCP ? reply_make_reset(&packet) : error_for(&packet, now);

    if (reply)
        send_back(reply, request);
}
