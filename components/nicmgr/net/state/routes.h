/* The way to an address of either IP version. */
#pragma once

#include "host.h"
#include "host6.h"

/* The machine's address of the same version. */
static inline struct address own_address_like(struct address address)
{
    return address_is_ipv4(address) ? address_of_ipv4(host.address) : host6.address;
}

/* The neighbour that takes packets for another machine. False if there is none. */
static inline bool route_to(struct address destination, struct address *next_hop)
{
    if (!address_is_ipv4(destination)) {
        *next_hop = host6_is_on_link(destination) ? destination : host6.gateway;
        return host6.address.first && next_hop->first && host6_is_peer(destination);
    }

    uint32_t peer = address_ipv4(destination);
    uint32_t neighbour = host_is_on_link(peer) ? peer : host.gateway;
    *next_hop = address_of_ipv4(neighbour);
    return neighbour && host_is_peer(peer);
}
