/*
 * TCP's clock. lwIP's own ticks twice a second while any connection exists: too slowly for a lost
 * reply, and too often for a thousand idle tenants. This one ticks fast, but only when it matters.
 */
#pragma once

#include <stdint.h>

/* Times are in milliseconds since boot. */

/* Runs the tick that is due, if any. */
void lwip_tcp_clock_advance(uint64_t now);

/* When to advance it next, or UINT64_MAX for no time. */
uint64_t lwip_tcp_clock_deadline(void);
