/* An address from DHCP, and how long it lasts. */
#pragma once

#include "message.h"

struct lease {
    uint64_t renew_at;
    uint64_t rebind_at;
    uint64_t ends_at;
    uint64_t in_doubt_until; /* another machine may yet answer the announcement */
    uint32_t server;
    struct mac next_hop;
};

extern struct lease lease;

/* Whether the machine could work with what a server offers. */
bool lease_is_usable(const struct dhcp_reply *offer);

/* Gives the machine a usable lease, whose time counts from when it was asked for. */
void lease_take(const struct dhcp_reply *granted, uint64_t asked_at, uint64_t now);

/* Leaves the machine without an address, and says why if it had one. */
void lease_drop(const char *reason);
