/* The way to an address of either IP version. */
#pragma once

#include "host.h"
#include "host6.h"

/* The machine's address of the same version. */
static inline struct address own_address_like(struct address address)
{
    return address_is_ipv4(address) ? address_of_ipv4(host.address) : host6.address;
}

/* The neighbour that takes packets for another machine; or 0. */
static inline uint32_t route_to_ipv4(uint32_t destination)
{
    if (!host_is_peer(destination))
        return 0;
    return host_is_on_link(destination) ? destination : host.gateway;
}

/* The same for either version. False if there is none. */
static inline bool route_to(struct address destination, struct address *next_hop)
{
    if (address_is_ipv4(destination)) {
        *next_hop = address_of_ipv4(route_to_ipv4(address_ipv4(destination)));
        return address_ipv4(*next_hop);
    }
    *next_hop = host6_is_on_link(destination) ? destination : host6.gateway;
    return host6.address.first && next_hop->first && host6_is_peer(destination);
}
