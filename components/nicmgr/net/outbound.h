/* From a tenant to the wire, or to another tenant. */
#pragma once

#include "state/tenants.h"

/*
 * Copies an IP packet, which the tenant may be changing, and sends the copy if the tenant is
 * entitled to. False if it was dropped.
 */
bool outbound_packet(struct tenant *tenant, const void *bytes, uint32_t length, uint64_t now);
