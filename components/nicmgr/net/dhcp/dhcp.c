#include "dhcp.h"

#include "../state/host.h"
#include "lease.h"

#define FIRST_RETRY_TIME (4 * SECOND)
#define LONGEST_RETRY_TIME (64 * SECOND)
#define SHORTEST_RENEWAL_RETRY_TIME (60 * SECOND)
#define REST_AFTER_DECLINING (10 * SECOND)

enum {
    REQUESTS_FOR_AN_OFFER = 4
};

static enum state {
    SELECTING,
    REQUESTING,
    BOUND,
    RENEWING,
    REBINDING,
} state;

static uint64_t due_at = NEVER;
static uint32_t attempts; /* messages sent in this state */
static uint32_t refusals; /* since the last lease */
static uint32_t transaction;
static uint64_t began_at;
static uint64_t asked_at;
static uint64_t seconds; /* since it began, as last sent */
static struct dhcp_reply offer;

static void enter(enum state next, uint64_t when)
{
    state = next;
    attempts = 0;
    due_at = when;
    timers_request(when);
}

/* It doubles with each try, and varies by a second so that machines fall out of step. */
static uint64_t back_off(uint32_t tries)
{
    uint64_t time = tries < 4 ? FIRST_RETRY_TIME << tries : LONGEST_RETRY_TIME;

    return time - SECOND + random_number() % (2 * SECOND);
}

/* Half of the time that is left, but no less than a minute. */
static uint64_t retry_before(uint64_t limit, uint64_t now)
{
    uint64_t half = (limit - now) / 2;
    uint64_t retry_at =
        now + (half > SHORTEST_RENEWAL_RETRY_TIME ? half : SHORTEST_RENEWAL_RETRY_TIME);

    return retry_at < limit ? retry_at : limit;
}

static void ask(uint64_t now)
{
    /* A request for an offer is part of the transaction that brought it. */
    if (attempts == 0 && state != REQUESTING) {
        transaction = random_number();
        began_at = now;
    }
    if (attempts == 0 || state != REQUESTING)
        asked_at = now;
    /* Relays may choose servers by it, so a request must repeat that of the discovery. */
    if (state != REQUESTING)
        seconds = (now - began_at) / SECOND;

    dhcp_send(&(struct dhcp_request){
        .type = state == SELECTING ? DHCP_DISCOVER : DHCP_REQUEST,
        .transaction = transaction,
        .seconds = seconds < UINT16_MAX ? seconds : UINT16_MAX,
        .own_address = host.address,
        .wanted_address = state == REQUESTING ? offer.address : 0,
        .chosen_server = state == REQUESTING ? offer.server : 0,
        .destination = state == RENEWING ? lease.server : UINT32_MAX,
        .next_hop = state == RENEWING ? lease.next_hop : BROADCAST_MAC,
    });
    if (state >= RENEWING)
        due_at = retry_before(state == RENEWING ? lease.rebind_at : lease.ends_at, now);
    else
        due_at = now + back_off(attempts);
    attempts++;
}

uint64_t dhcp_run_timer(uint64_t now)
{
    if (now < due_at)
        return due_at;
    if (state == BOUND)
        enter(RENEWING, now);
    if (state == RENEWING && now >= lease.rebind_at)
        enter(REBINDING, now);
    if (state == REBINDING && now >= lease.ends_at) {
        lease_drop("its lease has run out");
        enter(SELECTING, now);
    }
    if (state == REQUESTING && attempts == REQUESTS_FOR_AN_OFFER) {
        report("has no address: the DHCP server has not confirmed its offer");
        enter(SELECTING, now);
    }
    if (state == SELECTING && attempts == 1)
        report("has no address: no DHCP server has answered with one that it can use. "
               "It keeps asking");
    ask(now);
    return due_at;
}

void dhcp_start(uint64_t now)
{
    enter(host.address ? REBINDING : SELECTING, now);
}

/* A server that offers what it then refuses must not keep both of us busy. */
static void start_again(uint64_t now)
{
    lease_drop("the DHCP server has refused to renew its lease");
    if (refusals == 1)
        report("has no address: the DHCP server keeps refusing its requests");
    enter(SELECTING, refusals ? now + back_off(refusals - 1) : now);
    refusals++;
}

void dhcp_receive(const struct frame *frame, uint64_t now)
{
    struct dhcp_reply reply;

    if (attempts == 0 || !dhcp_parse(frame, &reply) || reply.transaction != transaction)
        return;
    if (state == SELECTING) {
        if (reply.type == DHCP_OFFER && lease_is_usable(&reply)) {
            offer = reply;
            enter(REQUESTING, now);
        }
        return;
    }
    if (state == REQUESTING && reply.server != offer.server)
        return;
    if (reply.type == DHCP_NAK) {
        start_again(now);
    } else if (reply.type == DHCP_ACK && lease_is_usable(&reply)) {
        lease_take(&reply, asked_at, now);
        refusals = 0;
        enter(BOUND, lease.renew_at);
    }
}

/* Later on the address is ours by right, and we keep it. */
void dhcp_conflict(uint64_t now)
{
    if (now >= lease.in_doubt_until)
        return;
    dhcp_send(&(struct dhcp_request){
        .type = DHCP_DECLINE,
        .transaction = transaction,
        .wanted_address = host.address,
        .chosen_server = lease.server,
        .destination = UINT32_MAX,
        .next_hop = BROADCAST_MAC,
    });
    lease_drop("another machine is using it");
    enter(SELECTING, now + REST_AFTER_DECLINING);
}
