#include "host.h"

#include <arpa/inet.h>
#include <string.h>

#include "../wire/checksum.h"
#include "number.h"

enum {
    LONGEST_PREFIX = 30
};

struct host host;

static bool parse_address(const char *text, size_t length, uint32_t *address)
{
    char copy[INET_ADDRSTRLEN] = "";

    if (length >= sizeof copy)
        return false;
    memcpy(copy, text, length);
    return inet_pton(AF_INET, copy, address) == 1;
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

struct frame *host_start_packet(uint32_t source, uint32_t destination, uint8_t protocol,
                                uint32_t payload_bytes)
{
    struct frame *frame = link_allocate();

    if (!frame)
        return NULL;

    struct ipv4 *ip = frame_payload(frame);
    frame->payload_bytes = sizeof *ip + payload_bytes;
    *ip = (struct ipv4){
        .version_and_words = IPV4_WITHOUT_OPTIONS,
        .length = swap16(frame->payload_bytes),
        /* Never fragmented, it needs no identification. */
        .fragment = swap16(IPV4_DONT_FRAGMENT),
        .hops = IPV4_DEFAULT_HOPS,
        .protocol = protocol,
        .source = source,
        .destination = destination,
    };
    ipv4_set_checksum(ip);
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
