/*
 * TCP's clock. lwIP's own ticks twice a second while any connection exists: too slowly for a lost
 * reply, and too often for thousands of idle tenants. This one ticks fast, but only when it
 * matters.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* If set, no timer waits for a connection's first keepalive. It goes once the tenant is awake. */
extern bool lwip_tcp_keepalives_are_lazy;

/* Times are in milliseconds since boot. */

/* Runs the tick that is due, if any. */
void lwip_tcp_clock_advance(uint64_t now);

/* When to advance it next, or UINT64_MAX for no time. */
uint64_t lwip_tcp_clock_deadline(void);
