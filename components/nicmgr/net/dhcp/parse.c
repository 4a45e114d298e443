#include <string.h>

#include "../state/host.h"
#include "layout.h"
#include "message.h"

/* A list of routers or name servers counts by its first, even if it comes in several options. */
static void read_word(uint8_t code, uint32_t word, struct dhcp_reply *reply)
{
    if (code == OPTION_NETMASK)
        reply->netmask = word;
    else if (code == OPTION_ROUTERS && !reply->router)
        reply->router = word;
    else if (code == OPTION_NAME_SERVERS && !reply->name_server)
        reply->name_server = word;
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
        bool is_list = code == OPTION_ROUTERS || code == OPTION_NAME_SERVERS;
        if (code == OPTION_TYPE && bytes == 1) {
            reply->type = *next;
        } else if (code == OPTION_OVERLOAD && bytes == 1) {
            overload = *next;
        } else if (bytes == sizeof word || (is_list && bytes > sizeof word)) {
            memcpy(&word, next, sizeof word);
            read_word(code, word, reply);
        }
        next += bytes;
    }
    return overload;
}

bool dhcp_parse(const struct frame *frame, struct dhcp_reply *reply)
{
    const struct packet packet = packet_of_ipv4(frame_payload(frame));
    const struct udp *udp = packet.payload;
    const struct message *message = (const struct message *)(udp + 1);
    uint32_t bytes = packet.payload_bytes;

    if (bytes < sizeof *udp + sizeof *message || swap16(udp->length) != bytes ||
        udp->ports.source != swap16(DHCP_SERVER_PORT) ||
        (udp->checksum && packet_checksum(&packet) != 0) || message->operation != BOOT_REPLY ||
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
