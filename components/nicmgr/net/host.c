#include "host.h"

#include <arpa/inet.h>
#include <string.h>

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

const char *host_set_address(const char *text)
{
    const char *slash = strchr(text, '/');

    if (!slash || !parse_address(text, slash - text, &host.address))
        return "it must be an IPv4 address and a prefix length, like 10.0.2.15/24";

    const char *rest = slash + 1;
    uint32_t prefix = take_number(&rest, LONGEST_PREFIX);
    if (prefix == 0 || *rest)
        return "the prefix length must be from 1 to 30";
    host.netmask = swap32(UINT32_MAX << (32 - prefix));
    return host_is_unicast(host.address) ? NULL : "a machine cannot have that address";
}

const char *host_set_gateway(const char *text)
{
    host.gateway = 0;
    if (!*text)
        return NULL;
    if (!parse_address(text, strlen(text), &host.gateway))
        return "it must be an IPv4 address, like 10.0.2.2, or \"\" for none";
    if (!host_is_on_link(host.gateway) || !host_is_peer(host.gateway))
        return "it must be another machine in the subnet of `address`, or \"\" for none";
    return NULL;
}

bool host_transmit(struct frame *frame, struct mac destination, uint16_t type)
{
    const uint32_t least = ETHERNET_MIN_FRAME - sizeof(struct ethernet);

    *frame->ethernet = (struct ethernet){destination, host.mac, swap16(type)};
    if (frame->payload_bytes < least) {
        /* The padding must not be what is left of somebody's packet. */
        memset((uint8_t *)frame_payload(frame) + frame->payload_bytes, 0,
               least - frame->payload_bytes);
        frame->payload_bytes = least;
    }
    return link_transmit(frame);
}
