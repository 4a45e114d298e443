/* The network interfaces that programs see: `lo`, and `eth0` if the instance has a NIC manager. */
#pragma once

#include <net/if.h>

#include "lib/posix/inet/ip/address.h"

enum {
    MAX_INTERFACES = 2,
    MAX_INTERFACE_ADDRESSES = 3,
    HARDWARE_ADDRESS_BYTES = 6,
    TRANSMIT_QUEUE_LENGTH = 1000,
};

struct interface_address {
    struct ip ip;
    uint8_t prefix_bits;
};

struct interface {
    char name[IFNAMSIZ];
    int index, mtu;
    uint32_t flags;
    uint16_t hardware_type;
    uint8_t hardware_address[HARDWARE_ADDRESS_BYTES];
    int address_count;
    struct interface_address addresses[MAX_INTERFACE_ADDRESSES];
};

struct interfaces {
    int count;
    struct interface each[MAX_INTERFACES];
};

struct interfaces linux_interfaces(void);

/* By its name, or with NULL by its index. NULL if there is none. */
const struct interface *linux_find_interface(const struct interfaces *all, const char *name,
                                             int index);

struct description;

bool linux_is_netlink(struct description *description);
/* Gives such a socket a short datagram. Without memory it gets ENOBUFS instead. */
void linux_tell_netlink(struct description *socket, const void *bytes, size_t length);
