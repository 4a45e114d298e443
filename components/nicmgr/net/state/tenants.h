/* The components that have ports: who has which, and the buffers that each may hold. */
#pragma once

#include "../wire/platform.h"
#include "gates/convention.h"
#include "identifications.h"

enum {
    /* Buffers that a tenant can always get, and further ones for which tenants compete. */
    MOST_RESERVED_BUFFERS = 8,
    LEAST_RESERVED_BUFFERS = 2, /* a handshake's last segment, and the request behind it */
    ALL_RESERVED_BUFFERS = 16384,
    LEAST_SHARED_BUFFERS = 1024,
    MOST_SHARED_BUFFERS = 8192,
};

/* A thread that is blocked until its tenant has a packet. */
struct waiter {
    struct waiter *next;
    uint32_t thread;
};

/* In packets. Debuggers read these from memory, so the layout is fixed. */
struct tenant_counters {
    uint64_t received; /* put in its inbox */
    uint64_t sent;     /* handed to the NIC */
    uint64_t dropped_inbound;
    uint64_t dropped_outbound;
    uint64_t buffers; /* that it holds now: in its inbox, and for ARP */
};

/* The datagram of which a tenant has sent the first fragment but not the last. */
struct open_datagram {
    uint64_t closes_at;
    uint32_t next_offset; /* 0 if there is none */
    uint32_t destination;
    uint16_t tenant_id; /* the identification as the tenant wrote it */
    uint16_t wire_id;
    uint8_t protocol;
};

struct tenant {
    struct tenant *next; /* of all */
    struct frame_queue inbox;
    struct waiter *waiters;
    uint32_t arp_buffers; /* its questions, and its packets that wait for answers */
    uint32_t questions;
    uint32_t index; /* from 0, below tenant_count */
    uint32_t port_count;
    uint16_t *ports;
    uint32_t known_address; /* the machine's, as the tenant was last told */
    uint32_t stale_packets; /* so many, at the inbox's front, were for an earlier component */
    bool changes_hands;     /* it is a template's place, where each instance may be a stranger */
    uint64_t last_caller;
    struct tenant_counters *counters;
    struct identifications ids;
    struct open_datagram datagram;
};

extern struct tenant_counters *tenant_counters; /* by component */

/* All frames from and to the NIC. */
extern struct link_counters {
    uint64_t received;
    uint64_t sent;
} link_counters;

/* None of these changes after tenants_configure, so reading them takes no lock. */
extern uint32_t tenant_count;
extern struct tenant **tenant_by_component;
extern uint16_t component_by_port[UINT16_MAX + 1]; /* ports in network order; 0 for nobody */

/*
 * Takes "PORT:COMPONENT,PORT:COMPONENT*", where a star marks a template's place. Returns NULL, or
 * what is wrong. It counts the tenants even if the answer is TENANTS_NEED_MEMORY.
 */
extern const char TENANTS_NEED_MEMORY[];
const char *tenants_configure(const char *grants);

/* NULL if nobody has the port, which is in network order. */
static inline struct tenant *tenant_of_port(uint16_t port)
{
    return tenant_by_component[component_by_port[port]];
}

/* Before any packet: offers the tenants so many more shared buffers. */
void tenants_offer_buffers(size_t count);

/* The most buffers that all tenants together can hold. */
uint32_t tenants_buffer_limit(void);

/* Counts one more buffer against the tenant; false if the `held` of that use are its share. */
bool tenant_charge(struct tenant *tenant, uint32_t held);
void tenant_refund(struct tenant *tenant);

/* Takes the frame, whose payload is one IPv4 packet. False if the tenant had no room for it. */
bool tenant_deliver(struct tenant *tenant, struct frame *frame);

/* Before any instance, known by its janus_caller value, gets a packet. */
static inline void tenant_meet(struct tenant *tenant, uint64_t caller)
{
    if (tenant->changes_hands && tenant->last_caller != caller) {
        tenant->last_caller = caller;
        tenant->stale_packets = tenant->inbox.length;
    }
}

/* Removes the first frame from an inbox that is not empty. */
struct frame *tenant_take(struct tenant *tenant);

/* Each delivery wakes and removes one waiter. Removing one that has gone already is harmless. */
static inline void tenant_add_waiter(struct tenant *tenant, struct waiter *waiter)
{
    waiter->next = tenant->waiters;
    tenant->waiters = waiter;
}

static inline void tenant_remove_waiter(struct tenant *tenant, const struct waiter *waiter)
{
    for (struct waiter **link = &tenant->waiters; *link; link = &(*link)->next) {
        if (*link == waiter) {
            *link = waiter->next;
            return;
        }
    }
}

/* For news that concerns them all. */
void tenants_wake_all(void);
