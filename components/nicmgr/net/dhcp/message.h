/* DHCP's messages and the options of RFC 2132 that the client uses. */
#pragma once

#include "../wire/platform.h"

enum {
    DHCP_SERVER_PORT = 67,
    DHCP_CLIENT_PORT = 68,
};

enum dhcp_type {
    DHCP_DISCOVER = 1,
    DHCP_OFFER,
    DHCP_REQUEST,
    DHCP_DECLINE,
    DHCP_ACK,
    DHCP_NAK,
};

/* An address of 0 is left out. */
struct dhcp_request {
    enum dhcp_type type;
    uint32_t transaction;
    uint16_t seconds; /* since the transaction began */
    uint32_t own_address;
    uint32_t wanted_address;
    uint32_t chosen_server;
    uint32_t destination;
    struct mac next_hop;
};

/* What a message does not have is 0. Times are seconds, in host order. */
struct dhcp_reply {
    uint32_t type;
    uint32_t transaction;
    uint32_t address;
    uint32_t server;
    uint32_t netmask;
    uint32_t router;
    uint32_t name_server;
    uint32_t lease_time;
    uint32_t renewal_time;
    uint32_t rebinding_time;
    struct mac next_hop; /* the server's, or its relay's */
};

void dhcp_send(const struct dhcp_request *request);

/* Takes what dhcp_receive does. False unless it is a well-formed reply to our MAC address. */
bool dhcp_parse(const struct frame *frame, struct dhcp_reply *reply);
