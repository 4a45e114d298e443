#include "discovery.h"

#include <arpa/inet.h>
#include <sys/param.h>

#include "arp/arp.h"
#include "arp/solicit.h"
#include "state/routes.h"

enum {
    PREFIX_BITS = 64
};

/* As RFC 7559 has it, the wait for a router doubles. */
#define FIRST_RETRY_TIME (4 * SECOND)
#define LONGEST_RETRY_TIME (3600 * SECOND)
/* No advertisement cuts an address's life to less than this. */
#define SAFE_LIFETIME (7200 * SECOND)
#define TIME_IN_DOUBT (3 * SECOND)

static uint64_t solicit_at = NEVER;
static uint64_t retry_time;
static uint64_t address_ends_at = NEVER;
static uint64_t preferred_until;
static uint64_t gateway_ends_at = NEVER;
static uint64_t in_doubt_until;
static struct address taken_by_another;

static void report_address(const char *verb, const char *reason)
{
    char text[INET6_ADDRSTRLEN];

    report("%s %s%s", verb, inet_ntop(AF_INET6, &host6.address, text, sizeof text), reason);
}

/* It is used at once, and given up if another machine answers for it. */
static void take_address(struct address address, uint64_t now)
{
    host6.address = address;
    in_doubt_until = now + TIME_IN_DOUBT;
    solicit_duplicate(address);
    report_address("has the IPv6 address", "");
    tenants_wake_all();
}

static void drop_address(const char *reason)
{
    report_address("has lost", reason);
    host6.address = (struct address){0};
    address_ends_at = NEVER;
    tenants_wake_all();
}

static void seek_routers(uint64_t now)
{
    solicit_at = now;
    retry_time = FIRST_RETRY_TIME;
    timers_request(now);
}

void discovery_start(uint64_t now)
{
    const uint8_t *mac = host.mac.bytes;
    const uint8_t id[] = {mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]};

    if (host6.is_off)
        return;
    host6.link_local.first = 0x80fe;
    __builtin_memcpy(&host6.link_local.second, id, sizeof id);
    taken_by_another = (struct address){0};
    if (host6.is_static)
        take_address(host6.configured, now);
    else
        seek_routers(now);
}

uint64_t discovery_run_timer(uint64_t now)
{
    if (now >= address_ends_at) {
        drop_address(": its prefix has expired");
        seek_routers(now);
    }
    if (now >= gateway_ends_at) {
        host6.gateway = (struct address){0};
        gateway_ends_at = NEVER;
        seek_routers(now);
    }
    if (now >= solicit_at) {
        solicit_routers();
        solicit_at = now + retry_time;
        retry_time = MIN(2 * retry_time, LONGEST_RETRY_TIME);
    }
    return MIN(solicit_at, MIN(address_ends_at, gateway_ends_at));
}

struct options {
    const uint8_t *next;
    const uint8_t *end;
};

/* False unless the message has a head of that size, and whole options after it. */
static bool find_options(const struct packet *packet, uint32_t head, struct options *options)
{
    const uint8_t *bytes = packet->payload;
    uint32_t at = head;

    while (at + DISCOVERY_OPTION_UNIT <= packet->payload_bytes && bytes[at + 1])
        at += bytes[at + 1] * DISCOVERY_OPTION_UNIT;
    if (at != packet->payload_bytes)
        return false;
    *options = (struct options){bytes + head, bytes + at};
    return true;
}

/* Steps to the next option of that type and size; or NULL. */
static const void *next_option(struct options *options, uint8_t type, size_t bytes)
{
    while (options->next < options->end) {
        const uint8_t *option = options->next;

        options->next += (size_t)option[1] * DISCOVERY_OPTION_UNIT;
        if (option[0] == type && option + bytes == options->next)
            return option;
    }
    return NULL;
}

static void learn(struct address address, struct options options, uint8_t type, bool is_to_us,
                  uint64_t now)
{
    const struct mac_option *option = next_option(&options, type, sizeof *option);

    if (option && !mac_is_group(&option->mac) && host6_is_peer(address))
        arp_learn(address, option->mac, is_to_us, now);
}

static uint64_t end_of(uint32_t seconds, uint64_t now)
{
    return seconds == UINT32_MAX ? NEVER : now + swap32(seconds) * SECOND;
}

/* The machine keeps one address, and changes it only for a prefix that is preferred to its own. */
static void consider_prefix(const struct prefix_option *option, uint64_t now)
{
    const struct address offered = {option->prefix.first, host6.link_local.second};
    uint64_t ends_at = end_of(option->valid_seconds, now);
    uint64_t preferred = end_of(option->preferred_seconds, now);

    if (!(option->flags & PREFIX_IS_AUTONOMOUS) || option->bits != PREFIX_BITS ||
        preferred > ends_at || !host6_takes_for_unicast(offered) ||
        address_is_link_local(offered) || address_equal(offered, taken_by_another))
        return;
    if (address_equal(offered, host6.address)) {
        uint64_t earliest = MIN(address_ends_at, now + SAFE_LIFETIME);

        ends_at = MAX(ends_at, earliest);
    } else if (preferred > now && (!host6.address.first || now >= preferred_until)) {
        take_address(offered, now);
    } else {
        return;
    }
    host6.on_link_bits = option->flags & PREFIX_IS_ON_LINK ? PREFIX_BITS : 128;
    address_ends_at = ends_at;
    preferred_until = preferred;
}

static void hear_router(const struct packet *packet, uint64_t now)
{
    const struct router_advertisement *message = packet->payload;
    const struct prefix_option *prefix;
    struct options options;

    if (host6.is_static || !address_is_link_local(packet->source) ||
        !find_options(packet, sizeof *message, &options))
        return;
    if (host6.gateway.first ? address_equal(host6.gateway, packet->source) : message->lifetime) {
        host6.gateway = packet->source;
        gateway_ends_at = now + swap16(message->lifetime) * SECOND;
        learn(packet->source, options, DISCOVERY_SOURCE_MAC, true, now);
    }
    while ((prefix = next_option(&options, DISCOVERY_PREFIX, sizeof *prefix)))
        consider_prefix(prefix, now);
    if (host6.address.first && host6.gateway.first)
        solicit_at = NEVER;
    timers_request(MIN(address_ends_at, gateway_ends_at));
}

static void hear_neighbour(const struct packet *packet, struct mac sender, uint64_t now)
{
    const struct neighbour_message *message = packet->payload;
    struct options options;

    if (!find_options(packet, sizeof *message, &options) || mac_equal(&sender, &host.mac))
        return;
    if (message->icmp.type == ICMPV6_NEIGHBOUR_SOLICITATION) {
        if (host6_is_own(message->target)) {
            advertise(message->target, packet->source, sender);
            learn(packet->source, options, DISCOVERY_SOURCE_MAC, true, now);
        }
    } else if (!host6_is_own(message->target)) {
        /* The answer to a question that was sent to a group always has the option. */
        learn(message->target, options, DISCOVERY_TARGET_MAC, false, now);
    } else if (address_equal(message->target, host6.address) && now < in_doubt_until) {
        taken_by_another = host6.address;
        drop_address(": another machine has it");
    }
}

void discovery_receive(const struct frame *frame, uint64_t now)
{
    struct ipv6 *ip = frame_payload(frame);
    const struct packet packet = packet_of_ipv6(ip);
    const struct icmp *icmp = packet.payload;

    if (ip->hops != DISCOVERY_HOPS || icmp->code != 0)
        return;
    if (icmp->type == ICMPV6_ROUTER_ADVERTISEMENT)
        hear_router(&packet, now);
    else if (icmp->type == ICMPV6_NEIGHBOUR_SOLICITATION ||
             icmp->type == ICMPV6_NEIGHBOUR_ADVERTISEMENT)
        hear_neighbour(&packet, frame->ethernet->source, now);
}
