#include "lease.h"

#include "../arp/arp.h"
#include "../state/host.h"

#define TIME_IN_DOUBT (3 * SECOND)

struct lease lease;

/* Without a netmask, that of the address's class. */
static struct host host_from(const struct dhcp_reply *reply)
{
    struct host offered = host;
    uint8_t first = swap32(reply->address) >> 24;
    int class_prefix = 8 + 8 * (first >= 128) + 8 * (first >= 192);

    offered.address = reply->address;
    offered.netmask = reply->netmask ? reply->netmask : swap32(UINT32_MAX << (32 - class_prefix));
    offered.gateway = host_may_route_by(&offered, reply->router) ? reply->router : 0;
    if (!host.dns_is_fixed)
        offered.dns = reply->name_server;
    return offered;
}

bool lease_is_usable(const struct dhcp_reply *offer)
{
    struct host offered = host_from(offer);

    return offer->server && offer->lease_time && host_is_sound(&offered);
}

static void set_times(const struct dhcp_reply *granted, uint64_t start)
{
    uint64_t whole = granted->lease_time * SECOND;
    uint64_t rebinding = granted->rebinding_time * SECOND;
    uint64_t renewal = granted->renewal_time * SECOND;

    if (granted->lease_time == UINT32_MAX) {
        lease.renew_at = lease.rebind_at = lease.ends_at = NEVER;
        return;
    }
    if (rebinding == 0 || rebinding >= whole)
        rebinding = whole / 8 * 7;
    if (renewal == 0 || renewal >= rebinding)
        renewal = whole / 2 < rebinding ? whole / 2 : rebinding / 2;
    lease.renew_at = start + renewal;
    lease.rebind_at = start + rebinding;
    lease.ends_at = start + whole;
}

void lease_take(const struct dhcp_reply *granted, uint64_t asked_at, uint64_t now)
{
    struct host before = host;

    host = host_from(granted);
    lease.server = granted->server;
    lease.next_hop = granted->next_hop;
    set_times(granted, asked_at);
    if (host.address != before.address) {
        lease.in_doubt_until = now + TIME_IN_DOUBT;
        arp_announce();
        tenants_wake_all();
    }
    if (host.address != before.address || host.netmask != before.netmask ||
        host.gateway != before.gateway)
        report("is up at " DOTTED "/%d, with gateway " DOTTED ", from DHCP server " DOTTED,
               DOTS(host.address), __builtin_popcount(host.netmask), DOTS(host.gateway),
               DOTS(lease.server));
}

void lease_drop(const char *reason)
{
    if (!host.address)
        return;
    report("has lost " DOTTED ": %s", DOTS(host.address), reason);
    host_clear_address();
    tenants_wake_all();
}
