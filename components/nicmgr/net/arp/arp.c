#include "arp.h"

#include "../state/routes.h"
#include "neighbours.h"
#include "questions.h"
#include "solicit.h"

#define FULL_RING_RETRY_TIME MILLISECOND

struct frame_queue arp_ended;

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

static void request(struct address address)
{
    if (address_is_ipv4(address))
        transmit(ARP_REQUEST, BROADCAST_MAC, address_ipv4(address));
    else
        solicit_neighbour(address);
}

void arp_announce(void)
{
    request(address_of_ipv4(host.address));
}

static bool send_for(struct tenant *tenant, struct frame *frame, const struct mac *destination)
{
    bool is_sent = host_transmit(frame, destination, ethernet_type_of(frame));

    tenant->counters->sent += is_sent;
    return is_sent;
}

static bool hold(struct tenant *tenant, struct frame *frame)
{
    if (!tenant_charge(tenant, tenant->arp_buffers)) {
        link_free(frame);
        return false;
    }
    tenant->arp_buffers++;
    frame->sender = tenant;
    return true;
}

static struct tenant *let_go(const struct frame *frame)
{
    frame->sender->arp_buffers--;
    tenant_refund(frame->sender);
    return frame->sender;
}

static struct question *question_in(const struct frame *buffer)
{
    char *bytes = frame_payload(buffer);

    return (struct question *)(bytes + -(uintptr_t)bytes % _Alignof(struct question));
}

static bool link_has_room(void)
{
    return link_backlog() < PACKETS_PER_TURN;
}

/* Sends or drops a turn's worth of the ended questions' packets, if the NIC has room. */
static void release(void)
{
    for (int i = 0; i < PACKETS_PER_TURN && arp_ended.first && link_has_room(); i++) {
        struct question *question = question_in(arp_ended.first);
        struct frame *frame = frame_queue_pop(&question->frames);
        struct tenant *tenant = let_go(frame);
        struct address source = packet_of(frame_payload(frame)).source;
        /* The machine may have lost its address meanwhile. */
        bool may_go = question->is_answered && address_equal(source, own_address_like(source));

        if (!may_go)
            link_free(frame);
        if (!may_go || !send_for(tenant, frame, &question->answer))
            tenant->counters->dropped_outbound++;
        if (!question->frames.first) {
            frame_queue_pop(&arp_ended);
            let_go(question->buffer)->questions--;
            link_free(question->buffer);
        }
    }
}

static void take_answer(struct question *question, struct mac answer, uint64_t now)
{
    question_close(question);
    question->is_answered = true;
    question->answer = answer;
    frame_queue_push(&arp_ended, question->buffer);
    release();
    if (arp_ended.first)
        timers_request(now);
}

/* Only machines that talk to us, or we to them, get an entry. */
void arp_learn(struct address address, struct mac mac, bool is_to_us, uint64_t now)
{
    struct question *question = question_find(address);
    struct neighbour *neighbour = neighbour_find(address);

    if (question)
        take_answer(question, mac, now);
    if (!neighbour && (question || is_to_us))
        neighbour = neighbour_make_room(address);
    if (neighbour)
        *neighbour = (struct neighbour){now + ARP_TRUST_TIME, address, mac, 0};
}

bool arp_receive(const struct frame *frame, uint64_t now)
{
    const struct arp *arp = frame_payload(frame);

    if (frame->payload_bytes < sizeof *arp || arp->hardware != swap16(ARP_HARDWARE_ETHERNET) ||
        arp->protocol != swap16(ETHERNET_IPV4) || arp->hardware_bytes != sizeof(struct mac) ||
        arp->protocol_bytes != sizeof host.address || mac_is_group(&arp->sender_mac) ||
        !host.address)
        return false;
    if (arp->operation == swap16(ARP_REQUEST) && arp->target == host.address)
        transmit(ARP_REPLY, arp->sender_mac, arp->sender);
    if (host_is_on_link(arp->sender) && host_is_peer(arp->sender))
        arp_learn(address_of_ipv4(arp->sender), arp->sender_mac, arp->target == host.address, now);
    return arp->sender == host.address && !mac_equal(&arp->sender_mac, &host.mac);
}

static void ask(struct question *question, uint64_t now)
{
    request(question->address);
    question->requests++;
    question->retry_at = now + ARP_RETRY_TIME;
    question_open(question);
    timers_request(question->retry_at);
}

/* NULL if the tenant has no room for one. */
static struct question *start_question(struct tenant *tenant, struct address address, uint64_t now)
{
    struct frame *buffer = tenant->questions < ARP_QUESTIONS ? link_allocate() : NULL;

    if (!buffer || !hold(tenant, buffer))
        return NULL;

    struct question *question = question_in(buffer);
    *question = (struct question){.buffer = buffer, .address = address};
    tenant->questions++;
    ask(question, now);
    return question;
}

static __attribute__((cold, noinline)) bool
wait_for_reply(struct tenant *tenant, struct frame *frame, struct address address, uint64_t now)
{
    if (!hold(tenant, frame))
        return false;

    struct question *question = question_find(address);
    if (!question && !(question = start_question(tenant, address, now))) {
        let_go(frame);
        link_free(frame);
        return false;
    }
    frame_queue_push(&question->frames, frame);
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

bool arp_send(struct tenant *tenant, struct frame *frame, struct address address, uint64_t now)
{
    struct neighbour *neighbour = neighbour_find(address);

    if (neighbour && (now < neighbour->check_at || recheck(neighbour, now)))
        return send_for(tenant, frame, &neighbour->mac);
    return wait_for_reply(tenant, frame, address, now);
}

uint64_t arp_retry(uint64_t now)
{
    struct question *question = question_oldest();

    if (!link_has_room() && (arp_ended.first || question))
        return now + FULL_RING_RETRY_TIME;
    for (int i = 0;
         i < PACKETS_PER_TURN && question && question->retry_at <= now && link_has_room(); i++) {
        question_close(question);
        if (question->requests == ARP_REQUESTS)
            frame_queue_push(&arp_ended, question->buffer);
        else
            ask(question, now);
        question = question_oldest();
    }
    release();
    return arp_ended.first ? now : question ? question->retry_at : NEVER;
}
