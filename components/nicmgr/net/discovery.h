/* IPv6's neighbour discovery (RFC 4861), and the address that it brings (RFC 4862). */
#pragma once

#include "wire/platform.h"

/* When a tenant has asked for IPv6, and again whenever the link comes back. */
void discovery_start(uint64_t now);

/* Reads a whole ICMPv6 message with a right checksum. The frame stays the caller's. */
void discovery_receive(const struct frame *frame, uint64_t now);

/* Returns when it is next needed. */
uint64_t discovery_run_timer(uint64_t now);
