/*
 * TCP's timers. A request must not pay for setting one, so a connection that waits for anything
 * only joins a list. The next tick gives each that is still there a timer of its own. Nothing ticks
 * while the list stays empty. The limits are Linux's defaults.
 */
#include "connection.h"
#include "lib/posix/inet/ip/host.h"
#include "lib/posix/inet/memory.h"

#define TICK (40 * TCP_MILLISECOND) /* also the longest delay of an acknowledgement */
#define LEAST_TIMEOUT (200 * TCP_MILLISECOND)
#define HANDSHAKE_TIMEOUT TCP_SECOND
#define LONGEST_TIMEOUT (120 * TCP_SECOND)
#define ORPHAN_PATIENCE (60 * TCP_SECOND) /* for the peer's end */

enum {
    RETRIES = 15,
    ORPHAN_RETRIES = 10,
    SYN_ACK_RETRIES = 5,
    MOST_BACKOFF = 10,
    FED_IN_A_TICK = 16,
};

static void tick(struct posix_timer *timer);

static struct list restless;
/* Starved ones that have something to send. To wake their writers in vain would take a core. */
static struct list hungry;
static struct posix_timer ticker = {.expire = tick};
static bool was_busy; /* since the last tick */

void posix_tcp_watch(struct tcp_socket *self)
{
    list_append(&restless, &self->restless);
    was_busy = true;
    if (!heap_holds(&ticker.node))
        posix_set_timer(&ticker, posix_tcp_now + TICK);
}

void posix_tcp_unwatch(struct tcp_socket *self)
{
    list_remove(&self->restless);
    if (heap_holds(&self->timer.node))
        posix_set_timer(&self->timer, POSIX_FOREVER);
}

uint64_t posix_tcp_timeout(const struct tcp_socket *self)
{
    uint64_t ticks = MAX(self->pcb->sa / 8 + self->pcb->sv, 0);
    uint64_t first =
        tcp_is_opening(self) ? HANDSHAKE_TIMEOUT : LEAST_TIMEOUT + (ticks << TCP_TICK_SHIFT);

    return MIN(first << self->backoff, LONGEST_TIMEOUT);
}

static uint64_t users_limit(const struct tcp_socket *self, uint64_t since)
{
    return self->options.user_timeout ? since + self->options.user_timeout * TCP_MILLISECOND
                                      : POSIX_FOREVER;
}

static uint64_t next_deadline(const struct tcp_socket *self)
{
    if (self->is_waiting)
        return MIN(self->waits_since + posix_tcp_timeout(self),
                   users_limit(self, self->progress_at));
    if (self->is_orphan)
        return self->heard_at + ORPHAN_PATIENCE;
    if (!self->inet.socket.options.keeps_alive)
        return POSIX_FOREVER;
    return self->unanswered ? self->waits_since + self->options.keep_interval * TCP_SECOND
                            : self->heard_at + self->options.keep_idle * TCP_SECOND;
}

static bool has_tried_enough(const struct tcp_socket *self)
{
    const struct tcp_options *options = &self->options;

    if (self->is_orphan && (!self->is_waiting || self->backoff >= ORPHAN_RETRIES))
        return true;
    if (!self->is_waiting)
        return options->user_timeout
                   ? self->unanswered && posix_tcp_now >= users_limit(self, self->heard_at)
                   : self->unanswered >= options->keep_count;
    if (self->pcb->state == SYN_RCVD && self->unanswered >= SYN_ACK_RETRIES)
        return true;
    if (options->user_timeout)
        return posix_tcp_now >= users_limit(self, self->progress_at);
    return self->unanswered >= (self->pcb->state == SYN_SENT ? options->syn_count : RETRIES);
}

void posix_tcp_send_again(struct tcp_socket *self)
{
    struct tcp_pcb *pcb = self->pcb;

    if (tcp_rexmit_rto_prepare(pcb) != ERR_OK)
        return;
    if (self->backoff == 0 && !tcp_is_opening(self))
        pcb->ssthresh = MAX(MIN(pcb->cwnd, pcb->snd_wnd) / 2, 2U * pcb->mss);
    pcb->cwnd = pcb->mss;
    pcb->bytes_acked = 0;
    pcb->dupacks = 0;
    tcp_clear_flags(pcb, TF_INFR);
    tcp_rexmit_rto_commit(pcb);
}

/* For a closed window too: it repeats no byte, and the peer must answer it. */
static void probe(struct tcp_pcb *pcb)
{
    uint32_t next = pcb->snd_nxt;

    pcb->snd_nxt = pcb->lastack;
    tcp_keepalive(pcb);
    pcb->snd_nxt = next;
}

/* The link forgets its leases when its other end restarts. */
static void renew_lease(struct tcp_socket *self)
{
    struct endpoint *endpoint = &self->inet.endpoint;

    if (self->attachment && self->attachment != posix_host.attachment &&
        posix_port_lease(endpoint, endpoint->ends.remote, endpoint->ends.remote_port) == 0)
        self->attachment = posix_host.attachment;
}

static void act_on_deadline(struct tcp_socket *self, struct tcp_pcb *pcb)
{
    if (has_tried_enough(self)) {
        posix_tcp_abort(self, self->soft_error ? self->soft_error : ETIMEDOUT,
                        !tcp_is_opening(self));
        return;
    }
    renew_lease(self);
    self->waits_since = posix_tcp_now;
    if (pcb->unacked) {
        posix_tcp_send_again(self);
    } else {
        posix_tcp_push(self);
        if (pcb->unacked)
            return;
        if (!tcp_is_opening(self))
            probe(pcb);
    }
    self->unanswered += self->unanswered < UINT8_MAX;
    self->backoff += self->is_waiting && self->backoff < MOST_BACKOFF;
}

static void attend(struct tcp_socket *self)
{
    struct tcp_pcb *pcb = self->pcb;

    posix_tcp_take(self);
    self->is_starved &= tcp_has_output(pcb);
    if (pcb->flags & TF_ACK_DELAY) {
        self->options.acks_quickly = true;
        tcp_send_empty_ack(pcb);
    }
    if (pcb->flags & TF_CLOSEPEND)
        posix_tcp_end_output(self);
    if (next_deadline(self) <= posix_tcp_now)
        act_on_deadline(self, pcb);
    if (!posix_tcp_put(self) || !self->pcb)
        return;
    if (!(pcb->flags & (TF_ACK_DELAY | TF_CLOSEPEND))) {
        list_remove(&self->restless);
        if (self->is_starved)
            list_append(&hungry, &self->restless);
    }
    posix_set_timer(&self->timer, next_deadline(self));
}

void posix_tcp_expire(struct posix_timer *timer)
{
    attend(CONTAINER_OF(timer, struct tcp_socket, timer));
    posix_inet_flush();
}

static void feed_hungry(void)
{
    for (int fed = 0; hungry.first && fed < FED_IN_A_TICK && posix_inet_keep_reserve(); fed++) {
        struct tcp_socket *self = CONTAINER_OF(hungry.first, struct tcp_socket, restless);

        self->is_starved = false;
        list_append(&restless, &self->restless);
    }
}

/* While there is traffic it goes on by itself, which spares a request the wake of this thread. */
static void tick(struct posix_timer *timer)
{
    bool goes_on = was_busy;

    feed_hungry();
    for (struct list_node *each = restless.first, *next; each; each = next) {
        next = each->next;
        attend(CONTAINER_OF(each, struct tcp_socket, restless));
    }
    was_busy = false;
    posix_set_timer(timer,
                    goes_on || restless.first || hungry.first ? posix_now() + TICK : POSIX_FOREVER);
    posix_inet_flush();
}
