/* NETLINK_ROUTE: netlink.c has its sockets, and netlink_answers.c what they are told. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    /* The longest answer is a dump of all routes. An error quotes as much of the request as fits.
     */
    NETLINK_ANSWER_BYTES = 1024,
    NETLINK_ALIGNMENT = 4,
};

/* Linux's nlmsghdr. */
struct netlink_header {
    uint32_t length; /* with this header */
    uint16_t type, flags;
    uint32_t sequence, port;
};

/* One datagram. */
struct netlink_answer {
    struct netlink_answer *next;
    uint32_t length;
    uint8_t bytes[NETLINK_ANSWER_BYTES];
};

static inline size_t netlink_padded(size_t bytes)
{
    return (bytes + NETLINK_ALIGNMENT - 1) & -(size_t)NETLINK_ALIGNMENT;
}

/* Fills in two zeroed answers, of which either may stay empty. The request's body follows it. */
void netlink_answer(const struct netlink_header *request, uint32_t port,
                    struct netlink_answer *content, struct netlink_answer *ending);
