/* From a tenant to the wire. */
#pragma once

#include "state/tenants.h"

/*
 * Copies an IPv4 packet, which the tenant may be changing, and sends the copy if the tenant is
 * entitled to. False if it was dropped.
 */
bool outbound_packet(struct tenant *tenant, const void *packet, uint32_t bytes, uint64_t now);
