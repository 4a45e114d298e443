/* This machine's addresses, and what they say about other addresses. */
#pragma once

#include "../wire/packet.h"
#include "../wire/platform.h"

struct host {
    struct mac mac;
    bool uses_dhcp;
    uint32_t address; /* 0 while there is no lease */
    uint32_t netmask;
    uint32_t gateway; /* 0 if there is none */
    uint32_t dns;     /* likewise */
    uint16_t dns_port;
    bool dns_is_fixed; /* whatever DHCP says */
};

extern struct host host;

/* Takes the params' text. Returns NULL, or what is wrong with it. */
const char *host_set_address(const char *text);

/* The same, after the address. An empty text means no gateway. */
const char *host_set_gateway(const char *text);

/* "ADDRESS" or "ADDRESS:PORT"; "" for none; or, with DHCP, "dhcp". */
const char *host_set_dns(const char *text);

/* Of either IP version. */
bool host_parse_address(const char *text, size_t length, struct address *address);

/* Then no other machine is on the link, and there is no way to one. */
void host_clear_address(void);

/* Whether a machine can have that address and netmask; and whether that can be its gateway. */
bool host_is_sound(const struct host *machine);
bool host_may_route_by(const struct host *machine, uint32_t gateway);

static inline bool host_is_on_link(uint32_t address)
{
    return ((address ^ host.address) & host.netmask) == 0;
}

/* Rules out "this network", loopback, multicast, reserved and broadcast addresses. */
static inline bool host_takes_for_unicast(const struct host *machine, uint32_t address)
{
    uint8_t first = (uint8_t)address;
    uint32_t within = address & ~machine->netmask;

    if (first == 0 || first == 127 || first >= 224)
        return false;
    return (address ^ machine->address) & machine->netmask ||
           (within != 0 && within != ~machine->netmask);
}

/* Whether the address can be that of one other machine. */
static inline bool host_is_peer(uint32_t address)
{
    return address != host.address && host_takes_for_unicast(&host, address);
}

static inline bool host_is_dns(struct address address, uint16_t port)
{
    return port == host.dns_port && address_equal(address, address_of_ipv4(host.dns));
}

/* A frame for a packet of the manager's own, with its IP header complete; or NULL. */
struct frame *host_start_packet(struct address source, struct address destination, uint8_t protocol,
                                uint32_t payload_bytes);

static inline uint16_t ethernet_type_of(const struct frame *frame)
{
    return is_ipv6(frame_payload(frame)) ? ETHERNET_IPV6 : ETHERNET_IPV4;
}

/* Fills in the Ethernet header and takes the frame to send it. False if it was dropped. */
bool host_transmit(struct frame *frame, const struct mac *destination, uint16_t type);
