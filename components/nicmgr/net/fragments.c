#include "fragments.h"

#include "state/tenants.h"

/* What names a datagram, given that we are its destination, and when it stops doing so. */
struct datagram {
    uint64_t key;
    uint64_t expires_at;
};

struct route {
    struct datagram datagram;
    struct tenant *tenant; /* NULL if nobody has the port */
    uint32_t seen_bytes;
    uint32_t total_bytes; /* 0 until the last fragment has come */
};

struct early_fragment {
    struct datagram datagram;
    struct frame *frame;
};

static struct route routes[FRAGMENT_ROUTES];

/* A ring, in which the newest takes the place of the oldest. */
static struct early_fragment early[EARLY_FRAGMENTS];
static uint32_t oldest_early;

static bool is_live(const struct datagram *datagram, uint64_t key, uint64_t now)
{
    return datagram->key == key && now < datagram->expires_at;
}

static struct route *find_route(uint64_t key, uint64_t now)
{
    for (int i = 0; i < FRAGMENT_ROUTES; i++) {
        if (is_live(&routes[i].datagram, key, now))
            return &routes[i];
    }
    return NULL;
}

static struct route *oldest_route(void)
{
    struct route *oldest = routes;

    for (int i = 1; i < FRAGMENT_ROUTES; i++) {
        if (routes[i].datagram.expires_at < oldest->datagram.expires_at)
            oldest = &routes[i];
    }
    return oldest;
}

static bool follow(struct route *route, struct frame *frame)
{
    const struct ipv4 *ip = frame_payload(frame);

    route->seen_bytes += ipv4_payload_bytes(ip);
    if (!ipv4_has_more(ip))
        route->total_bytes = ipv4_offset(ip) + ipv4_payload_bytes(ip);
    /* The sender may now reuse the identification, for another tenant. */
    if (route->total_bytes && route->seen_bytes >= route->total_bytes)
        route->datagram.expires_at = 0;
    if (route->tenant)
        return tenant_deliver(route->tenant, frame);
    link_free(frame);
    return false;
}

static void hold(struct datagram datagram, struct frame *frame)
{
    struct early_fragment *slot = &early[oldest_early++ % EARLY_FRAGMENTS];

    if (slot->frame)
        link_free(slot->frame);
    *slot = (struct early_fragment){datagram, frame};
}

static void release_early(struct route *route, uint64_t now)
{
    for (uint32_t i = 0; i < EARLY_FRAGMENTS; i++) {
        struct early_fragment *slot = &early[(oldest_early + i) % EARLY_FRAGMENTS];

        if (slot->frame && is_live(&slot->datagram, route->datagram.key, now)) {
            follow(route, slot->frame);
            slot->frame = NULL;
        }
    }
}

static bool receive_first(struct datagram datagram, struct frame *frame, uint64_t now)
{
    const struct ports *ports = ipv4_ports(frame_payload(frame));
    struct route *route = find_route(datagram.key, now);

    if (!route)
        route = oldest_route();
    *route = (struct route){
        .datagram = datagram,
        .tenant = ports ? tenant_of_port(ports->destination) : NULL,
    };

    bool delivered = follow(route, frame);
    release_early(route, now);
    return delivered;
}

__attribute__((noinline)) bool fragments_receive(struct frame *frame, uint64_t now)
{
    const struct ipv4 *ip = frame_payload(frame);
    struct datagram datagram = {
        .key = (uint64_t)ip->source << 32 | (uint32_t)ip->id << 16 | ip->protocol,
        .expires_at = now + FRAGMENT_LIFETIME,
    };

    if (!ipv4_fragment_fits(ip) || (ip->protocol != PROTOCOL_UDP && ip->protocol != PROTOCOL_TCP)) {
        link_free(frame);
        return false;
    }
    if (ipv4_offset(ip) == 0)
        return receive_first(datagram, frame, now);

    struct route *route = find_route(datagram.key, now);
    if (route)
        return follow(route, frame);
    hold(datagram, frame);
    return false;
}
