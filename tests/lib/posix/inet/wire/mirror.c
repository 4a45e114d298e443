#include "mirror.h"

#include "lib/posix/core/platform.h"
#include "lib/posix/inet/ip/headers.h"
#include "lib/posix/inet/link.h"
#include "tests/lib/posix/inet/sockets.h"

enum {
    SLOTS = 4096,
    BARE_SYN = 2,
    SEQUENCE_AT = 4, /* in TCP's header */
    FLAGS_AT = 13,
    WINDOW_AT = 14,
    CHECKSUM_AT = 16,
};

struct packet {
    uint32_t length;
    uint8_t bytes[LINK_MTU];
};

struct mishaps mishaps;
atomic_uint packets, leases, releases, opening_sequence;
atomic_bool restarts, is_idle, is_held;

static _Alignas(8) uint8_t batches[2 * LINK_BATCH_BYTES];
static struct packet queue[SLOTS];
static unsigned first, end;
static uintptr_t armed, standby;

unsigned next_random(void)
{
    static _Thread_local uint64_t state = 1;

    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 33;
}

static bool happens(unsigned in_thousand)
{
    return next_random() % 1000 < in_thousand;
}

long posix_link_attach(struct link *link, bool wants_ipv6)
{
    (void)wants_ipv6;
    link->batches = batches;
    return 0;
}

long posix_link_address(int version, struct ip *address)
{
    CHECK(inet_pton(AF_INET6, version == 4 ? "::ffff:" OWN_V4 : "2001:db8::1", address) == 1);
    return 0;
}

long posix_link_is_reachable(uint16_t port)
{
    return port != FORBIDDEN_PORT;
}

long posix_link_lease(int protocol, uint16_t port, struct ip to, uint16_t to_port)
{
    (void)protocol, (void)port, (void)to;
    leases += to_port != FORBIDDEN_PORT;
    return to_port == FORBIDDEN_PORT ? -EACCES : 0;
}

void posix_link_release(int protocol, uint16_t port)
{
    (void)protocol, (void)port;
    releases++;
}

long posix_link_doze(const struct link *link, uint64_t deadline)
{
    is_idle = deadline == POSIX_FOREVER;
    long status = posix_sleep(deadline, link->waker);

    is_idle = false;
    return status;
}

/* No checksum changes by that. Returns the header's length. */
static size_t turn_round(uint8_t *bytes)
{
    size_t size = bytes[0] >> 4 == 4 ? 4 : 16, start = size == 4 ? 12 : 8;
    uint8_t from[16];

    memcpy(from, bytes + start, size);
    memcpy(bytes + start, bytes + start + size, size);
    memcpy(bytes + start + size, from, size);
    return start + 2 * size;
}

/* For TCP by IPv4. */
static void mend_checksum(struct packet *packet)
{
    struct ipv4_header *header = (struct ipv4_header *)packet->bytes;
    uint8_t *segment = (uint8_t *)(header + 1);
    struct envelope envelope = {
        .from = ip_from_v4(header->from), .to = ip_from_v4(header->to), .protocol = IPPROTO_TCP};

    memset(segment + CHECKSUM_AT, 0, 2);
    uint16_t sum = posix_ip_checksum(&envelope, segment, packet->length - sizeof *header);
    memcpy(segment + CHECKSUM_AT, &sum, sizeof sum);
}

static void forge(struct packet *packet, int protocol)
{
    size_t start = protocol == IPPROTO_TCP ? sizeof(struct ipv4_header) + 4 : 0;

    packet->bytes[start + next_random() % MIN(packet->length - start, 36)] ^= 1
                                                                              << next_random() % 8;
    if (protocol == IPPROTO_TCP)
        mend_checksum(packet);
}

static void reflect(struct packet packet)
{
    size_t header = turn_round(packet.bytes);
    int protocol = packet.bytes[header == 20 ? 9 : 6];

    if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
        turn_round(packet.bytes + header + sizeof(struct icmp_header));
    if (protocol == IPPROTO_TCP && packet.bytes[header + FLAGS_AT] == BARE_SYN) {
        uint32_t sequence;

        memcpy(&sequence, packet.bytes + header + SEQUENCE_AT, sizeof sequence);
        opening_sequence = ntohl(sequence);
    }
    packets++;
    if (happens(mishaps.lost) || end - first > SLOTS - 2)
        return;
    if (happens(mishaps.damaged))
        packet.bytes[packet.length - 1] ^= 1;
    if (header == 20 && happens(mishaps.forged))
        forge(&packet, protocol);
    if (mishaps.shuts_windows) {
        memset(packet.bytes + header + WINDOW_AT, 0, 2);
        mend_checksum(&packet);
    }
    for (int copies = 1 + happens(mishaps.doubled); copies > 0; copies--)
        queue[end++ % SLOTS] = packet;
    if (happens(mishaps.overtaken)) {
        unsigned earlier = end - 1 - next_random() % MIN(end - first, 8);

        queue[(end - 1) % SLOTS] = queue[earlier % SLOTS];
        queue[earlier % SLOTS] = packet;
    }
}

static uint32_t record_bytes(uint32_t length)
{
    return roundup(LINK_RECORD_HEADER + length, LINK_RECORD_HEADER);
}

long posix_link_exchange(uint32_t bytes, uint32_t flags, uint32_t *changes)
{
    uint32_t received = 0;

    if (is_held)
        flags |= LINK_SEND_ONLY;
    if (atomic_exchange(&restarts, false))
        return -ENETDOWN;
    *changes = 1;
    for (uint32_t at = 0; at < bytes;) {
        struct packet packet;

        memcpy(&packet.length, batches + LINK_BATCH_BYTES + at, LINK_RECORD_HEADER);
        CHECK(packet.length <= LINK_MTU);
        memcpy(&packet, batches + LINK_BATCH_BYTES + at, LINK_RECORD_HEADER + packet.length);
        at += record_bytes(packet.length);
        reflect(packet);
    }
    while (!(flags & LINK_SEND_ONLY) && first != end &&
           received + sizeof *queue <= LINK_BATCH_BYTES) {
        const struct packet *packet = &queue[first++ % SLOTS];

        memcpy(batches + received, packet, LINK_RECORD_HEADER + packet->length);
        received += record_bytes(packet->length);
    }
    if (flags & LINK_DISARM)
        armed = 0;
    if (!received && flags & (LINK_ARM | LINK_STAND_BY))
        *(flags & LINK_ARM ? &armed : &standby) = posix_thread();

    uintptr_t *thread = armed ? &armed : &standby;
    if (first != end && *thread && !is_held) {
        posix_wake(*thread);
        *thread = 0;
    }
    return received;
}
