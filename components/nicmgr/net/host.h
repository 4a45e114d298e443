/* This machine's addresses, and what they say about other addresses. */
#pragma once

#include "platform.h"

struct host {
    struct mac mac;
    uint32_t address;
    uint32_t netmask;
    uint32_t gateway; /* 0 if there is none */
};

extern struct host host;

/* Takes the params' text. Returns NULL, or what is wrong with it. */
const char *host_set_address(const char *text);

/* The same, after the address. An empty text means no gateway. */
const char *host_set_gateway(const char *text);

static inline bool host_is_on_link(uint32_t address)
{
    return ((address ^ host.address) & host.netmask) == 0;
}

/* Rules out "this network", loopback, multicast, reserved and broadcast addresses. */
static inline bool host_is_unicast(uint32_t address)
{
    uint8_t first = swap32(address) >> 24;
    uint32_t within = address & ~host.netmask;

    if (first == 0 || first == 127 || first >= 224)
        return false;
    return !host_is_on_link(address) || (within != 0 && within != ~host.netmask);
}

/* Whether the address can be that of one other machine. */
static inline bool host_is_peer(uint32_t address)
{
    return address != host.address && host_is_unicast(address);
}

/* Fills in the Ethernet header and takes the frame to send it. False if it was dropped. */
bool host_transmit(struct frame *frame, struct mac destination, uint16_t type);
