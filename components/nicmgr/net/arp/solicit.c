#include "solicit.h"

#include <string.h>

#include "../state/routes.h"

static const struct address ALL_ROUTERS = {0x02ff, 0x02ULL << 56};

struct message {
    struct neighbour_message head;
    struct mac_option option;
} WIRE;

/* Without `mac`, it goes to a group. */
static void transmit(struct address source, struct address destination, const struct mac *mac,
                     const void *message, uint32_t bytes)
{
    struct frame *frame = host_start_packet(source, destination, PROTOCOL_ICMPV6, bytes);
    struct mac group = {{0x33, 0x33}};

    if (!frame)
        return;

    struct ipv6 *ip = frame_payload(frame);
    ip->hops = DISCOVERY_HOPS;
    memcpy(ip + 1, message, bytes);
    icmp_set_checksum(ip);
    memcpy(&group.bytes[2], (const uint8_t *)&destination + 12, 4);
    host_transmit(frame, mac ? mac : &group, ETHERNET_IPV6);
}

void solicit_neighbour(struct address target)
{
    const struct message message = {
        .head = {{.type = ICMPV6_NEIGHBOUR_SOLICITATION}, target},
        .option = {DISCOVERY_SOURCE_MAC, 1, host.mac},
    };

    transmit(host6.address.first ? host6.address : host6.link_local, solicited_group(target), NULL,
             &message, sizeof message);
}

void solicit_duplicate(struct address target)
{
    const struct neighbour_message message = {{.type = ICMPV6_NEIGHBOUR_SOLICITATION}, target};

    transmit((struct address){0}, solicited_group(target), NULL, &message, sizeof message);
}

void solicit_routers(void)
{
    const struct {
        struct icmp icmp;
        struct mac_option option;
    } WIRE message = {{.type = ICMPV6_ROUTER_SOLICITATION}, {DISCOVERY_SOURCE_MAC, 1, host.mac}};

    transmit(host6.link_local, ALL_ROUTERS, NULL, &message, sizeof message);
}

void advertise(struct address target, struct address asker, struct mac askers_mac)
{
    const bool is_to_one = asker.first != 0;
    const uint32_t flags = DISCOVERY_OVERRIDES | (is_to_one ? DISCOVERY_IS_SOLICITED : 0);
    const struct message message = {
        .head = {{.type = ICMPV6_NEIGHBOUR_ADVERTISEMENT, .detail = flags}, target},
        .option = {DISCOVERY_TARGET_MAC, 1, host.mac},
    };

    transmit(target, is_to_one ? asker : ALL_NODES, is_to_one ? &askers_mac : NULL, &message,
             sizeof message);
}
