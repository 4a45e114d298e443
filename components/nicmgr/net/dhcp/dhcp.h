/* A DHCP client, after RFC 2131. It keeps `host`'s address, netmask and gateway. */
#pragma once

#include "../wire/platform.h"

/* Call whenever the link comes up, which may be on another network. */
void dhcp_start(uint64_t now);

/* Reads a whole UDP datagram for the client's port, with a sound IPv4 header. It stays the
 * caller's. */
void dhcp_receive(const struct frame *frame, uint64_t now);

/* ARP has shown that another machine uses our address. */
void dhcp_conflict(uint64_t now);

/* Does what is due, and returns when it is next needed. */
uint64_t dhcp_run_timer(uint64_t now);
