#include "headers.h"

#define lwip_port_checksum posix_sum_words
#include "lib/lwip/checksum.c"

static uint64_t sum_address(struct ip address)
{
    if (ip_is_v4(address))
        return ip_to_v4(address);
    return (address.first >> 32) + (uint32_t)address.first + (address.second >> 32) +
           (uint32_t)address.second;
}

uint16_t posix_ip_checksum(const struct envelope *envelope, const void *bytes, size_t length)
{
    uint64_t sum = posix_sum_words(bytes, (int)length);

    if (envelope->protocol != IPPROTO_ICMP)
        sum += sum_address(envelope->from) + sum_address(envelope->to) + swap16(length) +
               swap16(envelope->protocol);
    sum = (sum >> 32) + (sum >> 16 & 0xffff) + (sum & 0xffff);
    sum = (sum >> 16) + (sum & 0xffff);
    return ~(sum + (sum >> 16));
}
