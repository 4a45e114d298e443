#include "replies.h"

#include <string.h>

#include "state/host.h"
#include "wire/checksum.h"

static struct frame *start_reply(const struct ipv4 *request, uint32_t payload_bytes)
{
    return host_start_packet(host.address, request->source, request->protocol, payload_bytes);
}

void reply_to_ping(const struct frame *request)
{
    const struct ipv4 *ip = frame_payload(request);
    const struct icmp *ping = ipv4_payload(ip);
    uint32_t bytes = ipv4_payload_bytes(ip);

    if (bytes < sizeof *ping || ping->type != ICMP_ECHO_REQUEST || ping->code != 0 ||
        checksum(ping, bytes) != 0)
        return;

    struct frame *reply = start_reply(ip, bytes);
    if (!reply)
        return;

    struct icmp *echo = ipv4_payload(frame_payload(reply));
    memcpy(echo, ping, bytes);
    echo->type = ICMP_ECHO_REPLY;
    echo->checksum = 0;
    echo->checksum = checksum(echo, bytes);
    host_transmit(reply, &request->ethernet->source, ETHERNET_IPV4);
}

void reply_with_reset(const struct frame *request)
{
    const struct ipv4 *ip = frame_payload(request);
    const struct tcp *segment = ipv4_payload(ip);

    if (segment->flags & TCP_RST || transport_checksum(ip) != 0)
        return;

    struct frame *reply = start_reply(ip, sizeof(struct tcp));
    if (!reply)
        return;

    struct tcp *reset = ipv4_payload(frame_payload(reply));
    *reset = (struct tcp){
        .ports = {.source = segment->ports.destination, .destination = segment->ports.source},
        .words = sizeof *reset / 4 << 4,
        .flags = TCP_RST,
    };
    /* The peer believes a reset only if its numbers fit the segment that it sent. */
    if (segment->flags & TCP_ACK) {
        reset->sequence = segment->acknowledgement;
    } else {
        uint32_t length = ipv4_payload_bytes(ip) - tcp_header_bytes(segment) +
                          !!(segment->flags & TCP_SYN) + !!(segment->flags & TCP_FIN);

        reset->flags |= TCP_ACK;
        reset->acknowledgement = swap32(swap32(segment->sequence) + length);
    }
    reset->checksum = transport_checksum(frame_payload(reply));
    host_transmit(reply, &request->ethernet->source, ETHERNET_IPV4);
}
