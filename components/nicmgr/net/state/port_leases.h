/*
 * The machine's ports that tenants borrow, to start conversations. A lease that nothing holds is
 * resting: it still carries packets, and stays its tenant's until somebody is short of ports. It
 * passes to a stranger only after LEASE_REST_TIME, so that no late packet goes with it.
 * Ports are in network order.
 */
#pragma once

#include "../wire/platform.h"

enum {
    FIRST_LEASED_PORT = 16384,
    MOST_RESERVED_LEASES = 64,
};

#define LEASE_REST_TIME (60 * SECOND)

enum lease_holder {
    HELD_FOR_TCP = 1,
    HELD_FOR_UDP = 2,
    HELD_BY_CONNECTION = 4, /* for a tenant that sends packets without asking first */
};

/* After the spec's ports have been joined. */
void port_leases_divide(uint32_t borrowers);

/* A resting lease for an inner port that has no port of the machine; or 0 at the quota. */
uint16_t port_lease_take(uint16_t component, uint16_t inner, uint64_t now);

/* Adds and removes holders, which may be none, and counts as a use. */
void port_lease_update(uint16_t machine, unsigned added, unsigned removed, uint64_t now);

/* Ends a turn's worth of a stopped instance's leases. Returns whether none is left. */
bool port_leases_end_some(uint16_t component, bool next_is_stranger, uint64_t now);
