#include "senders.h"

#include <errno.h>
#include <janus.h>

#include "link.h"
#include "lock.h"

/* A sender looks for room in the NIC's ring this many times before it gives up. */
enum {
    ROOM_ATTEMPTS = 25000
};

/* About what a turn's worth of the smallest frames takes of the wire, so that size gains nothing.
 */
enum {
    CONTESTED_TURN_BYTES = 4 * ETHERNET_MTU
};

#define ROOM_RETRY_TIME (MILLISECOND / 5)

/* It is in the line while its batch has bytes. */
struct sender {
    TAILQ_ENTRY(sender) link;
    struct tenant *tenant;
    struct batch batch;
    long accepted;
    int attempts; /* since its last turn */
};

struct senders waiting_senders = TAILQ_HEAD_INITIALIZER(waiting_senders);

/* So a tenant has one turn in each round, however many of its threads wait. */
static void send_to_back(const struct tenant *tenant)
{
    struct sender *sender = TAILQ_FIRST(&waiting_senders);

    for (uint32_t left = tenant->senders; left > 0;) {
        struct sender *next = TAILQ_NEXT(sender, link);

        if (sender->tenant == tenant) {
            TAILQ_REMOVE(&waiting_senders, sender, link);
            TAILQ_INSERT_TAIL(&waiting_senders, sender, link);
            left--;
        }
        sender = next;
    }
}

static void join(struct sender *sender)
{
    TAILQ_INSERT_TAIL(&waiting_senders, sender, link);
    sender->tenant->senders++;
}

static void leave(struct sender *sender)
{
    TAILQ_REMOVE(&waiting_senders, sender, link);
    sender->tenant->senders--;
}

/* Whoever finds room sends for the first, so one that gets no CPU time holds nobody up. */
static void serve_first(void)
{
    struct sender *first = TAILQ_FIRST(&waiting_senders);
    uint32_t enough = TAILQ_NEXT(first, link) ? CONTESTED_TURN_BYTES : UINT32_MAX;

    first->accepted += batch_send(first->tenant, &first->batch, enough, janus_now());
    first->attempts = 0;
    link_flush();
    leave(first);
    send_to_back(first->tenant);
    if (first->batch.bytes)
        join(first);
}

static bool has_room(void)
{
    link_flush();
    /* Senders fill the backlog as soon as it is empty, so the timers might never find room. */
    timers_request(arp_retry(janus_now()));
    link_flush();
    return link_backlog() == 0 && !arp_ended.first;
}

/* Returns 0 once the batch has gone; -EINTR; or -ENOBUFS if the NIC seems to be stuck. */
static long await_turns(struct sender *self)
{
    /* Nobody waits again until the NIC has taken a frame. */
    static uint64_t stuck_after = UINT64_MAX;

    while (self->batch.bytes) {
        if (has_room()) {
            serve_first();
            manager_pause();
        } else if (link_counters.sent == stuck_after || self->attempts++ == ROOM_ATTEMPTS) {
            stuck_after = link_counters.sent;
            return -ENOBUFS;
        } else if (manager_block(janus_now() + ROOM_RETRY_TIME) == -EINTR) {
            return -EINTR;
        }
    }
    return 0;
}

long senders_wait(struct tenant *tenant, struct batch batch)
{
    struct sender self = {.tenant = tenant, .batch = batch};

    join(&self);
    long status = await_turns(&self);
    if (self.batch.bytes)
        leave(&self);
    if (status == -EINTR)
        return status;
    while (self.batch.bytes) {
        batch_drop(tenant, &self.batch);
        manager_pause();
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): its last turn unlinked it. */
    return self.accepted;
}
