/* The Internet checksum. Words are summed as they lie in memory, so the result needs no swap. */
#pragma once

#include "wire.h"

/* Only the last piece of a sum may have an odd length. */
static inline uint64_t checksum_add(uint64_t sum, const void *bytes, size_t length)
{
    const uint8_t *next = bytes;
    uint32_t word;

#pragma GCC unroll 5
    for (size_t i = 0; i < length / sizeof word; i++, next += sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        sum += word;
    }
    for (size_t i = 0; i < length % sizeof word; i++)
        sum += (uint32_t)next[i] << (8 * i);
    return sum;
}

/* The value for a checksum field that was summed as 0; or 0 if the field was already right. */
static inline uint16_t checksum_finish(uint64_t sum)
{
    /* Adding a number to itself rotated by half leaves the sum of its halves, with the carry. */
    uint32_t word = (sum + (sum << 32 | sum >> 32)) >> 32;

    return ~(word + (word << 16 | word >> 16)) >> 16;
}

static inline uint16_t checksum(const void *bytes, size_t length)
{
    return checksum_finish(checksum_add(0, bytes, length));
}

/* For a header without options. */
static inline void ipv4_set_checksum(struct ipv4 *ip)
{
    ip->checksum = 0;
    ip->checksum = checksum(ip, sizeof *ip);
}
