/* ICMP's error messages, of either IP version. They are read, and written anew, but never passed.
 */
#pragma once

#include "wire/packet.h"
#include "wire/platform.h"

/* What a message says of the TCP or UDP packet that it quotes. */
struct icmp_error {
    struct icmp head;
    struct address source;
    struct address destination;
    uint16_t payload_bytes;
    uint8_t protocol;
    struct quoted_transport {
        struct ports ports;
        uint32_t rest; /* TCP's sequence number */
    } WIRE transport;
};

/* False unless the packet is a sound error message, of a kind that concerns tenants. */
bool error_read(const struct packet *packet, struct icmp_error *error);

/* The answer to a UDP packet, which must have ports, for a port that nobody has. */
struct icmp_error error_for_closed_port(const struct packet *packet);

bool error_is_for_closed_port(const struct icmp_error *error);

/* A frame with the message from that address to the quoted packet's source; or NULL. */
struct frame *error_write(const struct icmp_error *error, struct address from);
