/* SNTP's request and reply, as RFC 4330 has them. Times are in nanoseconds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PACKET_BYTES = 48,
};

enum verdict {
    VERDICT_GOOD,
    VERDICT_NO_REPLY, /* it does not answer our request, so anybody may have sent it */
    VERDICT_USELESS,
    VERDICT_SLOW_DOWN,
    VERDICT_GO_AWAY,
};

struct reply {
    enum verdict verdict;
    const char *cause;   /* in words, unless it is good */
    int64_t date;        /* since 1970, when the reply arrived */
    int64_t uncertainty; /* either way */
};

/* The server echoes the nonce, which stands in for the time of sending. */
void packet_write_request(uint8_t packet[PACKET_BYTES], uint64_t nonce);

struct reply packet_read_reply(const uint8_t *packet, size_t bytes, uint64_t nonce,
                               int64_t round_trip);
