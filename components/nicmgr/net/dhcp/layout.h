/* A DHCP message as it lies on the wire. */
#pragma once

#include "../wire/wire.h"

enum {
    BOOT_REQUEST = 1,
    BOOT_REPLY = 2,
    MAGIC_COOKIE = 0x63825363,
    /* Some relays drop a shorter message. */
    REQUEST_BYTES = 300,
};

enum {
    OPTION_PAD = 0,
    OPTION_NETMASK = 1,
    OPTION_ROUTERS = 3,
    OPTION_NAME_SERVERS = 6,
    OPTION_WANTED_ADDRESS = 50,
    OPTION_LEASE_TIME = 51,
    OPTION_OVERLOAD = 52,
    OPTION_TYPE = 53,
    OPTION_SERVER = 54,
    OPTION_WISHES = 55,
    OPTION_RENEWAL_TIME = 58,
    OPTION_REBINDING_TIME = 59,
    OPTION_END = 255,
    OVERLOADS_FILE = 1,
    OVERLOADS_SERVER_NAME = 2,
};

struct message {
    uint8_t operation;
    uint8_t hardware;
    uint8_t hardware_bytes;
    uint8_t hops;
    uint32_t transaction;
    uint16_t seconds;
    uint16_t flags;
    uint32_t client;
    uint32_t yours;
    uint32_t next_server;
    uint32_t relay;
    struct mac mac;
    uint8_t mac_padding[10];
    uint8_t server_name[64];
    uint8_t file[128];
    uint32_t cookie;
    uint8_t options[];
} WIRE;
