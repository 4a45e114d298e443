#include "host.h"

#include <arpa/inet.h>
#include <string.h>

#include "number.h"

enum {
    LONGEST_PREFIX = 30
};

struct host host;

bool host_parse_address(const char *text, size_t length, struct address *address)
{
    char copy[INET6_ADDRSTRLEN] = "";
    uint32_t ipv4 = 0;

    if (length >= sizeof copy)
        return false;
    memcpy(copy, text, length);
    if (inet_pton(AF_INET, copy, &ipv4) != 1)
        return inet_pton(AF_INET6, copy, address) == 1 && !address_is_ipv4(*address);
    *address = address_of_ipv4(ipv4);
    return true;
}

static bool parse_address(const char *text, size_t length, uint32_t *ipv4)
{
    struct address address;

    if (!host_parse_address(text, length, &address) || !address_is_ipv4(address))
        return false;
    *ipv4 = address_ipv4(address);
    return true;
}

void host_clear_address(void)
{
    host.address = host.gateway = 0;
    host.netmask = UINT32_MAX;
}

bool host_is_sound(const struct host *machine)
{
    uint32_t last = ~swap32(machine->netmask);

    return (last & (last + 1)) == 0 && last < UINT32_MAX && last >= UINT32_MAX >> LONGEST_PREFIX &&
           host_takes_for_unicast(machine, machine->address);
}

bool host_may_route_by(const struct host *machine, uint32_t gateway)
{
    return ((gateway ^ machine->address) & machine->netmask) == 0 && gateway != machine->address &&
           host_takes_for_unicast(machine, gateway);
}

const char *host_set_address(const char *text)
{
    const char *slash = strchr(text, '/');

    host_clear_address();
    host.uses_dhcp = strcmp(text, "dhcp") == 0;
    if (host.uses_dhcp)
        return NULL;
    if (!slash || !parse_address(text, slash - text, &host.address))
        return "it must be \"dhcp\", or an IPv4 address and a prefix length, like 10.0.2.15/24";

    const char *rest = slash + 1;
    uint32_t prefix = take_number(&rest, LONGEST_PREFIX);
    if (prefix == 0 || *rest)
        return "the prefix length must be from 1 to 30";
    host.netmask = swap32(UINT32_MAX << (32 - prefix));
    return host_is_sound(&host) ? NULL : "a machine cannot have that address";
}

const char *host_set_gateway(const char *text)
{
    host.gateway = 0;
    if (!*text)
        return NULL;
    if (host.uses_dhcp)
        return "leave it out, since the DHCP server names the gateway";
    if (!parse_address(text, strlen(text), &host.gateway))
        return "it must be an IPv4 address, like 10.0.2.2, or \"\" for none";
    if (!host_may_route_by(&host, host.gateway))
        return "it must be another machine in the subnet of `address`, or \"\" for none";
    return NULL;
}

const char *host_set_dns(const char *text)
{
    const char *rest = text + strcspn(text, ":");
    size_t length = rest - text;
    uint16_t port = DNS_PORT;

    host.dns = 0;
    host.dns_port = swap16(port);
    host.dns_is_fixed = !host.uses_dhcp || strcmp(text, "dhcp") != 0;
    if (!host.dns_is_fixed || !*text)
        return NULL;
    if (*rest) {
        rest++;
        port = take_number(&rest, UINT16_MAX);
    }
    if (*rest || port == 0 || !parse_address(text, length, &host.dns))
        return "it must be an IPv4 address, like 10.0.2.3 or 10.0.2.2:5353, or \"\" for none";
    host.dns_port = swap16(port);
    return NULL;
}

struct frame *host_start_packet(struct address source, struct address destination, uint8_t protocol,
                                uint32_t payload_bytes)
{
    struct frame *frame = link_allocate();

    if (frame)
        frame->payload_bytes = packet_write_header(frame_payload(frame), source, destination,
                                                   protocol, payload_bytes) +
                               payload_bytes;
    return frame;
}

bool host_transmit(struct frame *frame, const struct mac *destination, uint16_t type)
{
    const uint32_t least = ETHERNET_MIN_FRAME - sizeof(struct ethernet);
    struct ethernet *ethernet = frame->ethernet;

    ethernet->destination = *destination;
    ethernet->source = host.mac;
    ethernet->type = swap16(type);
    if (frame->payload_bytes < least) {
        /* The padding must not be what is left of somebody's packet. */
        memset((uint8_t *)frame_payload(frame) + frame->payload_bytes, 0,
               least - frame->payload_bytes);
        frame->payload_bytes = least;
    }
    return link_transmit(frame);
}
