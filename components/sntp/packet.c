#include "packet.h"

#include <endian.h>
#include <string.h>

#include "service.h"

enum {
    VERSION = 4,
    MODE_CLIENT = 3,
    MODE_SERVER = 4,
    LEAP_UNSYNCHRONIZED = 3,
    LAST_STRATUM = 15,
    /* RFC 5905's MAXDISP, in 16.16 seconds. */
    MOST_ROOT_DISTANCE = 16 << 16,
};

static const int64_t seconds_from_1900_to_1970 = 2208988800;

struct packet {
    uint8_t leap_version_mode, stratum, poll, precision;
    uint32_t root_delay, root_dispersion;
    char reference[4];
    uint64_t updated, originated, received, transmitted;
};

_Static_assert(sizeof(struct packet) == PACKET_BYTES, "it has no padding");

void packet_write_request(uint8_t packet[PACKET_BYTES], uint64_t nonce)
{
    const struct packet request = {.leap_version_mode = VERSION << 3 | MODE_CLIENT,
                                   .transmitted = nonce};

    memcpy(packet, &request, sizeof request);
}

/* Seconds with their top bit clear count from 2036, so this covers 1968 to 2104. */
static int64_t date_of(uint64_t timestamp)
{
    const uint64_t value = be64toh(timestamp);
    const int64_t seconds = (int64_t)(value >> 32) + (value >> 63 ? 0 : 1LL << 32);

    return (seconds - seconds_from_1900_to_1970) * SECOND +
           (int64_t)((value & UINT32_MAX) * SECOND >> 32);
}

static struct reply refusal(enum verdict verdict, const char *cause)
{
    return (struct reply){.verdict = verdict, .cause = cause};
}

static struct reply read_kiss(const char code[4])
{
    if (!memcmp(code, "RATE", 4))
        return refusal(VERDICT_SLOW_DOWN, "it wants to be asked less often");
    if (!memcmp(code, "DENY", 4) || !memcmp(code, "RSTR", 4))
        return refusal(VERDICT_GO_AWAY, "it denies access, and will not be asked again");
    return refusal(VERDICT_USELESS, "it does not know the time");
}

struct reply packet_read_reply(const uint8_t *packet, size_t bytes, uint64_t nonce,
                               int64_t round_trip)
{
    struct packet reply = {0};

    if (bytes >= sizeof reply)
        memcpy(&reply, packet, sizeof reply);
    const unsigned version = reply.leap_version_mode >> 3 & 7;

    if ((reply.leap_version_mode & 7) != MODE_SERVER || version < 1 || version > VERSION ||
        reply.originated != nonce)
        return refusal(VERDICT_NO_REPLY, "what it sends is no reply to the request");
    if (reply.stratum == 0)
        return read_kiss(reply.reference);
    const uint64_t distance = be32toh(reply.root_delay) / 2ULL + be32toh(reply.root_dispersion);

    if (reply.leap_version_mode >> 6 == LEAP_UNSYNCHRONIZED || reply.stratum > LAST_STRATUM ||
        distance >= MOST_ROOT_DISTANCE)
        return refusal(VERDICT_USELESS, "it does not know the time");
    const int64_t transmitted = date_of(reply.transmitted);
    const int64_t held = transmitted - date_of(reply.received);

    /* Two clocks differ a little in rate, and a server's may be coarse. */
    if (!reply.transmitted || transmitted < 0 || held < -SECOND || held > round_trip + SECOND)
        return refusal(VERDICT_USELESS, "its timestamps make no sense");
    const int64_t way_back = held < 0 ? round_trip / 2 : (round_trip - held) / 2;
    const int64_t uncertainty = way_back > 0 ? way_back : 0;

    return (struct reply){VERDICT_GOOD, NULL, transmitted + uncertainty, uncertainty};
}
