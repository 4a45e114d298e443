#include "dhcp_message.h"

#include <string.h>

#include "checksum.h"
#include "host.h"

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

static uint8_t *put_option(uint8_t *next, uint8_t code, const void *value, uint8_t bytes)
{
    next[0] = code;
    next[1] = bytes;
    memcpy(next + 2, value, bytes);
    return next + 2 + bytes;
}

static void put_options(uint8_t *next, const struct dhcp_request *request)
{
    static const uint8_t wishes[] = {OPTION_NETMASK, OPTION_ROUTERS, OPTION_LEASE_TIME,
                                     OPTION_RENEWAL_TIME, OPTION_REBINDING_TIME};

    next = put_option(next, OPTION_TYPE, &(uint8_t){request->type}, 1);
    if (request->wanted_address)
        next = put_option(next, OPTION_WANTED_ADDRESS, &request->wanted_address, sizeof(uint32_t));
    if (request->chosen_server)
        next = put_option(next, OPTION_SERVER, &request->chosen_server, sizeof(uint32_t));
    if (request->type != DHCP_DECLINE)
        next = put_option(next, OPTION_WISHES, wishes, sizeof wishes);
    *next = OPTION_END;
}

void dhcp_send(const struct dhcp_request *request)
{
    const uint16_t udp_bytes = sizeof(struct udp) + REQUEST_BYTES;
    struct frame *frame =
        host_start_packet(request->own_address, request->destination, PROTOCOL_UDP, udp_bytes);

    if (!frame)
        return;

    struct udp *udp = memset(ipv4_payload(frame_payload(frame)), 0, udp_bytes);
    struct message *message = (struct message *)(udp + 1);
    udp->ports = (struct ports){swap16(DHCP_CLIENT_PORT), swap16(DHCP_SERVER_PORT)};
    udp->length = swap16(udp_bytes);
    message->operation = BOOT_REQUEST;
    message->hardware = ARP_HARDWARE_ETHERNET;
    message->hardware_bytes = sizeof(struct mac);
    message->transaction = request->transaction;
    message->seconds = swap16(request->seconds);
    message->client = request->own_address;
    message->mac = host.mac;
    message->cookie = swap32(MAGIC_COOKIE);
    put_options(message->options, request);

    uint16_t sum = transport_checksum(frame_payload(frame));
    udp->checksum = sum ? sum : 0xffff;
    host_transmit(frame, request->next_hop, ETHERNET_IPV4);
}

/* A list of routers counts by its first, even if it comes in several options. */
static void read_word(uint8_t code, uint32_t word, struct dhcp_reply *reply)
{
    if (code == OPTION_NETMASK)
        reply->netmask = word;
    else if (code == OPTION_ROUTERS && !reply->router)
        reply->router = word;
    else if (code == OPTION_SERVER)
        reply->server = word;
    else if (code == OPTION_LEASE_TIME)
        reply->lease_time = swap32(word);
    else if (code == OPTION_RENEWAL_TIME)
        reply->renewal_time = swap32(word);
    else if (code == OPTION_REBINDING_TIME)
        reply->rebinding_time = swap32(word);
}

/* Returns which fields hold further options, or -1 if an option is cut off. */
static int read_options(const uint8_t *next, size_t length, struct dhcp_reply *reply)
{
    const uint8_t *end = next + length;
    int overload = 0;

    while (next < end && *next != OPTION_END) {
        uint8_t code = *next++;

        if (code == OPTION_PAD)
            continue;
        if (next == end || *next >= end - next)
            return -1;

        uint8_t bytes = *next++;
        uint32_t word = 0;
        if (code == OPTION_TYPE && bytes == 1) {
            reply->type = *next;
        } else if (code == OPTION_OVERLOAD && bytes == 1) {
            overload = *next;
        } else if (bytes == sizeof word || (code == OPTION_ROUTERS && bytes > sizeof word)) {
            memcpy(&word, next, sizeof word);
            read_word(code, word, reply);
        }
        next += bytes;
    }
    return overload;
}

bool dhcp_parse(const struct frame *frame, struct dhcp_reply *reply)
{
    const struct ipv4 *ip = frame_payload(frame);
    const struct udp *udp = ipv4_payload(ip);
    const struct message *message = (const struct message *)(udp + 1);
    uint32_t bytes = ipv4_payload_bytes(ip);

    if (bytes < sizeof *udp + sizeof *message || swap16(udp->length) != bytes ||
        udp->ports.source != swap16(DHCP_SERVER_PORT) ||
        (udp->checksum && transport_checksum(ip) != 0) || message->operation != BOOT_REPLY ||
        message->hardware != ARP_HARDWARE_ETHERNET ||
        message->hardware_bytes != sizeof(struct mac) || !mac_equal(&message->mac, &host.mac) ||
        message->cookie != swap32(MAGIC_COOKIE))
        return false;
    *reply = (struct dhcp_reply){
        .transaction = message->transaction,
        .address = message->yours,
        .next_hop = frame->ethernet->source,
    };

    int overload = read_options(message->options, bytes - sizeof *udp - sizeof *message, reply);
    if (overload < 0)
        return false;
    if (overload & OVERLOADS_FILE && read_options(message->file, sizeof message->file, reply) < 0)
        return false;
    return !(overload & OVERLOADS_SERVER_NAME) ||
           read_options(message->server_name, sizeof message->server_name, reply) >= 0;
}
