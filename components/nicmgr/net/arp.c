#include "arp.h"

#include "dhcp.h"
#include "host.h"
#include "neighbours.h"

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
    host_transmit(frame, &destination, ETHERNET_ARP);
}

static void request(uint32_t address)
{
    transmit(ARP_REQUEST, BROADCAST_MAC, address);
}

void arp_announce(void)
{
    request(host.address);
}

static bool send_for(struct tenant *tenant, struct frame *frame, const struct mac *destination)
{
    bool is_sent = host_transmit(frame, destination, ETHERNET_IPV4);

    tenant->counters->sent += is_sent;
    return is_sent;
}

/* Ends a question, and sends all of its packets to `mac`, or drops them if that is NULL. */
static void finish(struct resolution *question, const struct mac *mac)
{
    question_close(question);
    for (struct resolution *each = question; each; each = each->follower) {
        while (each->frames.first) {
            struct frame *frame = frame_queue_pop(&each->frames);

            tenant_refund(each->tenant);
            if (!mac)
                link_free(frame);
            if (!mac || !send_for(each->tenant, frame, mac))
                each->tenant->counters->dropped_outbound++;
        }
    }
}

/* Only machines that talk to us, or we to them, get an entry. */
static void learn(const struct arp *arp, uint64_t now)
{
    struct resolution *question = question_find(arp->sender);
    struct neighbour *neighbour = neighbour_find(arp->sender);

    if (question)
        finish(question, &arp->sender_mac);
    if (!neighbour && (question || arp->target == host.address))
        neighbour = neighbour_make_room(arp->sender);
    if (neighbour)
        *neighbour = (struct neighbour){now + ARP_TRUST_TIME, arp->sender, arp->sender_mac, 0};
}

void arp_receive(const struct frame *frame, uint64_t now)
{
    const struct arp *arp = frame_payload(frame);

    if (frame->payload_bytes < sizeof *arp || arp->hardware != swap16(ARP_HARDWARE_ETHERNET) ||
        arp->protocol != swap16(ETHERNET_IPV4) || arp->hardware_bytes != sizeof(struct mac) ||
        arp->protocol_bytes != sizeof host.address || mac_is_group(&arp->sender_mac) ||
        !host.address)
        return;
    if (arp->operation == swap16(ARP_REQUEST) && arp->target == host.address)
        transmit(ARP_REPLY, arp->sender_mac, arp->sender);
    if (host_is_on_link(arp->sender) && host_is_peer(arp->sender))
        learn(arp, now);
    if (arp->sender == host.address && !mac_equal(&arp->sender_mac, &host.mac))
        dhcp_conflict(now);
}

static void ask(struct resolution *question, uint64_t now)
{
    request(question->address);
    question->requests++;
    question->retry_at = now + ARP_RETRY_TIME;
    question_open(question);
    timers_request(question->retry_at);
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

static __attribute__((cold, noinline)) bool
wait_for_reply(struct tenant *tenant, struct frame *frame, uint32_t address, uint64_t now)
{
    struct resolution *resolution = choose_resolution(tenant, address);

    if (!resolution || resolution->frames.length >= ARP_WAITING_FRAMES || !tenant_charge(tenant)) {
        link_free(frame);
        return false;
    }
    if (!resolution->frames.first) {
        struct resolution *question = question_find(address);

        *resolution = (struct resolution){.tenant = tenant, .address = address};
        if (question) {
            resolution->follower = question->follower;
            question->follower = resolution;
        } else {
            ask(resolution, now);
        }
    }
    frame_queue_push(&resolution->frames, frame);
    return true;
}

/* An old entry stays in use while it is asked about, so that a live neighbour sees no gap. */
static __attribute__((cold, noinline)) bool recheck(struct neighbour *neighbour, uint64_t now)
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
        return send_for(tenant, frame, &neighbour->mac);
    return wait_for_reply(tenant, frame, address, now);
}

uint64_t arp_retry(uint64_t now)
{
    struct resolution *question;

    while ((question = question_oldest()) && question->retry_at <= now) {
        if (question->requests == ARP_REQUESTS) {
            finish(question, NULL);
        } else {
            question_close(question);
            ask(question, now);
        }
    }
    return question ? question->retry_at : NEVER;
}
