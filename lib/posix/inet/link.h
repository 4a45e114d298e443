/*
 * The link to other machines, which the platform provides. interfaces/nic_sockets.idl has the rules
 * of each call. Any of them gives -ENETDOWN once the other end has stopped, until the next attach.
 */
#pragma once

#include "ip/address.h"

enum {
    LINK_MTU = 1500,
    LINK_RECORD_HEADER = 4, /* the packet's length; records are aligned to it too */
    LINK_BATCH_BYTES = 32 << 10,
};

/* For posix_link_exchange. */
enum {
    LINK_ARM = 1,
    LINK_SEND_ONLY = 2,
    LINK_STAND_BY = 4,
    LINK_DISARM = 8,
};

struct link {
    uint8_t *batches; /* the one that is received, and then the one to send */
    uint64_t waker;   /* for posix_sleep */
    uint32_t own;     /* the IPv4 address by which other tenants know this one */
};

/* -ENODEV if the component has no link. */
long posix_link_attach(struct link *link, bool wants_ipv6);

long posix_link_address(int version, struct ip *address);
long posix_link_is_reachable(uint16_t port);
long posix_link_lease(int protocol, uint16_t port, struct ip to, uint16_t to_port);
void posix_link_release(int protocol, uint16_t port);

/* Sends that many bytes of records, and returns how many it has received. */
long posix_link_exchange(uint32_t bytes, uint32_t flags, uint32_t *changes);

/* As posix_sleep with the link's waker, but it also ends when the other end stops. */
long posix_link_doze(const struct link *link, uint64_t deadline);
