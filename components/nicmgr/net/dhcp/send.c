#include <string.h>

#include "../state/host.h"
#include "layout.h"
#include "message.h"

static uint8_t *put_option(uint8_t *next, uint8_t code, const void *value, uint8_t bytes)
{
    next[0] = code;
    next[1] = bytes;
    memcpy(next + 2, value, bytes);
    return next + 2 + bytes;
}

static void put_options(uint8_t *next, const struct dhcp_request *request)
{
    static const uint8_t wishes[] = {OPTION_NETMASK,    OPTION_ROUTERS,      OPTION_NAME_SERVERS,
                                     OPTION_LEASE_TIME, OPTION_RENEWAL_TIME, OPTION_REBINDING_TIME};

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
        host_start_packet(address_of_ipv4(request->own_address),
                          address_of_ipv4(request->destination), PROTOCOL_UDP, udp_bytes);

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

    const struct packet packet = packet_of_ipv4(frame_payload(frame));
    uint16_t sum = packet_checksum(&packet);
    udp->checksum = sum ? sum : 0xffff;
    host_transmit(frame, &request->next_hop, ETHERNET_IPV4);
}
