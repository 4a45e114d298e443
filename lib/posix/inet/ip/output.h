/* Packets on their way to the link. They leave with the next exchange. */
#pragma once

#include "headers.h"

/* Adds a packet whose payload fits the link's MTU, and returns that for the caller to fill in. */
uint8_t *posix_ip_add_packet(const struct envelope *envelope, size_t length);

/* Adds a datagram, in fragments if it must. */
void posix_ip_add_datagram(const struct envelope *envelope, const uint8_t *bytes, size_t length);

/* Tells the sender of a UDP datagram that no socket has its port. */
void posix_ip_refuse(const struct envelope *datagram, const struct udp_header *header);

/* The largest packet that goes there whole. */
size_t posix_ip_mtu(struct ip to);

/* A router could not pass an IPv6 packet on. */
void posix_ip_note_too_big(void);
