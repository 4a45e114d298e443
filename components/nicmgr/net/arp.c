#include "arp.h"

#include "host.h"
#include "neighbours.h"

uint64_t arp_deadline = NEVER;

/* Those in use. They belong to tenants, so one tenant's dead peers never hold up another. */
static struct resolution *resolutions;

static void transmit(uint16_t operation, struct mac destination, uint32_t target)
{
    struct frame *frame = link_allocate();

    if (!frame)
        return;
    *(struct arp *)frame_payload(frame) = (struct arp){
        .hardware = swap16(ARP_HARDWARE_ETHERNET),
        .protocol = swap16(ETHERNET_IPV4),
        .hardware_bytes = sizeof(struct mac),
        .protocol_bytes = sizeof host.address,
        .operation = swap16(operation),
        .sender_mac = host.mac,
        .sender = host.address,
        .target_mac = operation == ARP_REPLY ? destination : (struct mac){{0}},
        .target = target,
    };
    frame->payload_bytes = sizeof(struct arp);
    host_transmit(frame, destination, ETHERNET_ARP);
}

static void request(uint32_t address)
{
    transmit(ARP_REQUEST, BROADCAST_MAC, address);
}

void arp_announce(void)
{
    request(host.address);
}

/* Unlinks a resolution and sends its packets to `mac`, or drops them if that is NULL. */
static void finish(struct resolution **link, const struct mac *mac)
{
    struct resolution *resolution = *link;

    *link = resolution->next;
    if (!resolutions)
        arp_deadline = NEVER;
    while (resolution->frames.first) {
        struct frame *frame = frame_queue_pop(&resolution->frames);

        tenant_refund(resolution->tenant);
        if (!mac)
            link_free(frame);
        if (!mac || !host_transmit(frame, *mac, ETHERNET_IPV4))
            resolution->tenant->dropped_outbound++;
    }
}

/* Returns whether any packet was waiting for the address. */
static bool release_waiting(uint32_t address, const struct mac *mac)
{
    bool any = false;

    for (struct resolution **link = &resolutions; *link;) {
        if ((*link)->address == address) {
            finish(link, mac);
            any = true;
        } else {
            link = &(*link)->next;
        }
    }
    return any;
}

/* Only machines that talk to us, or we to them, get an entry. */
static void learn(const struct arp *arp, uint64_t now)
{
    bool wanted = release_waiting(arp->sender, &arp->sender_mac) || arp->target == host.address;
    struct neighbour *neighbour = neighbour_find(arp->sender);

    if (!neighbour && wanted)
        neighbour = neighbour_make_room(arp->sender);
    if (neighbour)
        *neighbour = (struct neighbour){now + ARP_TRUST_TIME, arp->sender, arp->sender_mac, 0};
}

void arp_receive(const struct frame *frame, uint64_t now)
{
    const struct arp *arp = frame_payload(frame);

    if (frame->payload_bytes < sizeof *arp || arp->hardware != swap16(ARP_HARDWARE_ETHERNET) ||
        arp->protocol != swap16(ETHERNET_IPV4) || arp->hardware_bytes != sizeof(struct mac) ||
        arp->protocol_bytes != sizeof host.address || mac_is_group(&arp->sender_mac))
        return;
    if (arp->operation == swap16(ARP_REQUEST) && arp->target == host.address)
        transmit(ARP_REPLY, arp->sender_mac, arp->sender);
    if (host_is_on_link(arp->sender) && host_is_peer(arp->sender))
        learn(arp, now);
}

static void ask(struct resolution *resolution, uint64_t now)
{
    request(resolution->address);
    resolution->requests++;
    resolution->retry_at = now + ARP_RETRY_TIME;
}

static void note_deadline(const struct resolution *resolution)
{
    if (resolution->retry_at < arp_deadline)
        arp_deadline = resolution->retry_at;
}

/* The tenant's resolution for the address, or else an unused one, or else NULL. */
static struct resolution *choose_resolution(struct tenant *tenant, uint32_t address)
{
    struct resolution *unused = NULL;

    for (int i = 0; i < TENANT_RESOLUTIONS; i++) {
        struct resolution *resolution = &tenant->resolutions[i];

        if (!resolution->frames.first)
            unused = resolution;
        else if (resolution->address == address)
            return resolution;
    }
    return unused;
}

static bool wait_for_reply(struct tenant *tenant, struct frame *frame, uint32_t address,
                           uint64_t now)
{
    struct resolution *resolution = choose_resolution(tenant, address);

    if (!resolution || resolution->frames.length >= ARP_WAITING_FRAMES || !tenant_charge(tenant)) {
        link_free(frame);
        return false;
    }
    if (!resolution->frames.first) {
        *resolution =
            (struct resolution){.next = resolutions, .tenant = tenant, .address = address};
        resolutions = resolution;
        ask(resolution, now);
        note_deadline(resolution);
    }
    frame_queue_push(&resolution->frames, frame);
    return true;
}

/* An old entry stays in use while it is asked about, so that a live neighbour sees no gap. */
static bool recheck(struct neighbour *neighbour, uint64_t now)
{
    if (neighbour->unanswered == ARP_REQUESTS) {
        *neighbour = (struct neighbour){0};
        return false;
    }
    request(neighbour->address);
    neighbour->unanswered++;
    neighbour->check_at = now + ARP_RETRY_TIME;
    return true;
}

bool arp_send(struct tenant *tenant, struct frame *frame, uint32_t address, uint64_t now)
{
    struct neighbour *neighbour = neighbour_find(address);

    if (neighbour && (now < neighbour->check_at || recheck(neighbour, now)))
        return host_transmit(frame, neighbour->mac, ETHERNET_IPV4);
    return wait_for_reply(tenant, frame, address, now);
}

void arp_retry(uint64_t now)
{
    arp_deadline = NEVER;
    for (struct resolution **link = &resolutions; *link;) {
        struct resolution *resolution = *link;

        if (now >= resolution->retry_at) {
            if (resolution->requests == ARP_REQUESTS) {
                finish(link, NULL);
                continue;
            }
            ask(resolution, now);
        }
        note_deadline(resolution);
        link = &resolution->next;
    }
}
