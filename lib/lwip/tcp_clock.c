#include "tcp_clock.h"

#include <lwip/priv/tcp_priv.h>

enum {
    /* Good enough for keepalives and the other limits that count from a time stamp. */
    QUIET_MILLISECONDS = 10000,
};

bool lwip_tcp_keepalives_are_lazy;

static uint64_t next_tick;
static bool has_just_ticked;

/* lwIP would start its own timer here. */
void tcp_timer_needed(void)
{
}

/* Whether it waits for something that lwIP times by counting calls of its timers. */
static bool counts_ticks(const struct tcp_pcb *connection)
{
    return connection->unacked || connection->unsent || connection->refused_data ||
           connection->poll || (connection->flags & (TF_ACK_DELAY | TF_CLOSEPEND));
}

/* Whether it waits for something that lwIP times from a time stamp. */
static bool has_deadline(const struct tcp_pcb *connection)
{
    return (connection->state != ESTABLISHED && connection->state != CLOSE_WAIT) ||
           connection->ooseq ||
           (ip_get_option(connection, SOF_KEEPALIVE) &&
            (!lwip_tcp_keepalives_are_lazy || connection->keep_cnt_sent > 0));
}

/* lwIP would take the time that we slept for keepalives that went unanswered. */
static void start_late_keepalives(void)
{
    for (struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next) {
        u32_t idle_ticks = each->keep_idle / TCP_SLOW_INTERVAL;

        if (!has_deadline(each) && tcp_ticks - each->tmr > idle_ticks)
            each->tmr = tcp_ticks - idle_ticks;
    }
}

void lwip_tcp_clock_advance(uint64_t now)
{
    has_just_ticked = now >= next_tick;
    if (!has_just_ticked)
        return;
    next_tick = now + TCP_SLOW_INTERVAL;
    tcp_ticks = (u32_t)(now / TCP_SLOW_INTERVAL);
    if (tcp_active_pcbs || tcp_tw_pcbs) {
        tcp_ticks--; /* tcp_slowtmr adds one */
        start_late_keepalives();
        tcp_fasttmr();
        tcp_slowtmr();
    }
}

/* TIME-WAIT needs no timer: it matters only to a later packet, and a tick comes before that. */
uint64_t lwip_tcp_clock_deadline(void)
{
    uint64_t deadline = UINT64_MAX;

    if (!tcp_active_pcbs)
        return deadline;
    /* Looking at every connection costs no more than the tick did. */
    if (!has_just_ticked)
        return next_tick;
    for (const struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next) {
        if (counts_ticks(each))
            return next_tick;
        if (has_deadline(each))
            deadline = next_tick + QUIET_MILLISECONDS;
    }
    return deadline;
}
