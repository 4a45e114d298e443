/*
 * UDP straight from and into the NIC manager's batches. A datagram that fits in one packet needs
 * nothing of lwIP, whose buffers and layers would cost more than memcached's own work.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In network byte order. */
struct endpoints {
    uint32_t remote_address, local_address;
    uint16_t remote_port, local_port;
};

struct datagram {
    struct endpoints endpoints;
    const char *bytes;
    uint32_t length;
};

/* False unless the IPv4 packet is a whole, sound UDP datagram, without IP options. */
bool datagram_parse(const void *packet, uint32_t length, struct datagram *datagram);

/* The same for a datagram's first fragment, whose checksum is unknown. Returns its whole length. */
uint32_t datagram_parse_start(const void *packet, uint32_t length, struct datagram *start);

/* The bytes must fit in one packet. */
void datagram_send(const struct endpoints *endpoints, const char *bytes, uint16_t length);
