/* This machine's IPv6 addresses. Each is all zeros while there is none. */
#pragma once

#include "../wire/address.h"

struct host6 {
    bool is_off;
    bool is_static;
    struct address link_local; /* there once IPv6 has started */
    struct address address;    /* the one that tenants use; likewise */
    struct address configured; /* if it is static */
    struct address gateway;
    uint32_t on_link_bits; /* of `address`, that its neighbours share */
};

extern struct host6 host6;

/* These take the params' text, in this order. Each returns NULL, or what is wrong with it. */
const char *host6_set_address(const char *text);
const char *host6_set_gateway(const char *text);

/* Rules out multicast, and ::/64, which has loopback and the forms of IPv4's addresses. */
static inline bool host6_takes_for_unicast(struct address address)
{
    return address.first != 0 && !address_is_multicast(address);
}

static inline bool host6_is_own(struct address address)
{
    return address.first != 0 &&
           (address_equal(address, host6.address) || address_equal(address, host6.link_local));
}

static inline bool host6_is_peer(struct address address)
{
    return host6_takes_for_unicast(address) && !host6_is_own(address);
}

static inline bool host6_is_on_link(struct address address)
{
    unsigned __int128 difference = address_number(address) ^ address_number(host6.address);

    return address_is_link_local(address) ||
           (host6.address.first && difference >> (128 - host6.on_link_bits) == 0);
}
