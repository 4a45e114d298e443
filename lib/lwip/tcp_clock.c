#include "tcp_clock.h"

#include <lwip/priv/tcp_priv.h>
#include <stdbool.h>

enum {
    /* Good enough for TIME-WAIT, keepalives and the other limits that count from a time stamp. */
    QUIET_MILLISECONDS = 10000,
};

static uint64_t next_tick;
static bool has_just_ticked;

static bool has_connections(void)
{
    return tcp_active_pcbs || tcp_tw_pcbs;
}

/* Whether it waits for something that lwIP times by counting calls of its timers. */
static bool counts_ticks(const struct tcp_pcb *connection)
{
    return connection->unacked || connection->unsent || connection->refused_data ||
           connection->poll || (connection->flags & (TF_ACK_DELAY | TF_CLOSEPEND));
}

void lwip_tcp_clock_advance(uint64_t now)
{
    has_just_ticked = now >= next_tick;
    if (!has_just_ticked)
        return;
    next_tick = now + TCP_SLOW_INTERVAL;
    tcp_ticks = (u32_t)(now / TCP_SLOW_INTERVAL);
    if (has_connections()) {
        tcp_ticks--; /* tcp_slowtmr adds one */
        tcp_fasttmr();
        tcp_slowtmr();
    }
}

uint64_t lwip_tcp_clock_deadline(void)
{
    if (!has_connections())
        return UINT64_MAX;
    /* Looking at every connection costs no more than the tick did. */
    if (!has_just_ticked)
        return next_tick;
    for (const struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next)
        if (counts_ticks(each))
            return next_tick;
    return next_tick + QUIET_MILLISECONDS;
}
