/*
 * What lwIP's TCP stands on. lwIP walks lists of all connections for each packet, each close and
 * each tick. So the layer finds connections and times them itself, and lwIP's lists only ever hold
 * the one in hand. The functions that lwIP expects of its IP and its memory are here.
 */
#include <lwip/memp.h>
#include <lwip/nd6.h>
#include <string.h>

#include "connection.h"
#include "lib/posix/inet/ip/output.h"
#include "lib/posix/inet/link.h"
#include "lib/posix/inet/memory.h"
#include "lib/random/chacha.h"
#include "tcp.h"

enum {
    LARGEST_WINDOW = UINT16_MAX << TCP_RCV_SCALE,
    MSS_OPTION_BYTES = 4,
};

uint32_t posix_lwip_window;
uint64_t posix_tcp_now;
struct ip_globals ip_data;
const ip_addr_t ip_addr_any;

static struct tcp_socket *in_hand;
static struct netif interface;
static struct pbuf *first_local, *last_local;

void posix_tcp_take(struct tcp_socket *self)
{
    in_hand = self;
    tcp_active_pcbs = self->pcb;
    posix_lwip_window = MIN(self->inet.socket.options.receive_buffer, LARGEST_WINDOW);
    posix_tcp_now = posix_now();
    tcp_ticks = posix_tcp_now >> TCP_TICK_SHIFT;
    ip_data.current_netif = ip_data.current_input_netif = &interface;
}

void posix_tcp_hide(void)
{
    in_hand = NULL;
    tcp_active_pcbs = tcp_tw_pcbs = NULL;
}

/*
 * A secret hash of the ends, plus a clock (RFC 6528). A peer that still has these ends in TIME-WAIT
 * takes a new connection only if its numbers lie beyond the old one's.
 */
uint32_t posix_tcp_first_sequence(void)
{
    static struct chacha_key secret;
    static bool has_secret;
    const int tick_shift = 6; /* 64 ns, as on Linux */
    const struct ends *ends = &in_hand->inet.endpoint.ends;
    struct chacha_key key;

    if (!has_secret)
        posix_random(&secret, sizeof secret);
    has_secret = true;
    memcpy(&key.rows[0], &ends->local, sizeof key.rows[0]);
    memcpy(&key.rows[1], &ends->remote, sizeof key.rows[1]);
    key.rows[0] ^= secret.rows[0];
    key.rows[1] ^= secret.rows[1];
    return chacha_block(&key, (uint32_t)ends->local_port << 16 | ends->remote_port)
               .first.rows[0][0] +
           (uint32_t)(posix_tcp_now >> tick_shift);
}

ip_addr_t posix_tcp_lwip_address(struct ip address)
{
    ip_addr_t converted = {.type = ip_is_v4(address) ? IPADDR_TYPE_V4 : IPADDR_TYPE_V6};

    if (ip_is_v4(address))
        converted.u_addr.ip4.addr = ip_to_v4(address);
    else
        memcpy(converted.u_addr.ip6.addr, &address, sizeof address);
    return converted;
}

static void free_packet(struct pbuf *packet)
{
    posix_inet_free(packet);
}

struct packet *posix_tcp_new_packet(size_t bytes, bool is_urgent)
{
    struct packet *packet =
        (is_urgent ? posix_inet_allocate_urgently : posix_inet_allocate)(sizeof *packet + bytes);

    if (packet)
        packet->buffer = (struct pbuf_custom){{.payload = packet->bytes,
                                               .tot_len = bytes,
                                               .len = bytes,
                                               .type_internal = (u8_t)PBUF_RAM,
                                               .flags = PBUF_FLAG_IS_CUSTOM,
                                               .ref = 1},
                                              free_packet};
    return packet;
}

/* Returns where the segment goes, or NULL. */
static uint8_t *add_local(const struct envelope *envelope, size_t length)
{
    struct packet *packet = posix_tcp_new_packet(sizeof *envelope + length, true);

    if (!packet)
        return NULL;
    *(first_local ? &last_local->next : &first_local) = &packet->buffer.pbuf;
    last_local = &packet->buffer.pbuf;
    return mempcpy(packet->bytes, envelope, sizeof *envelope);
}

void posix_tcp_deliver_local(void)
{
    while (first_local) {
        struct packet *packet = (struct packet *)first_local;
        struct envelope envelope;

        first_local = first_local->next;
        packet->buffer.pbuf.next = NULL;
        memcpy(&envelope, packet->bytes, sizeof envelope);
        posix_tcp_take_segment(&envelope, packet->bytes + sizeof envelope,
                               packet->buffer.pbuf.len - sizeof envelope, packet);
    }
}

/*
 * QEMU's user network empties a connection's buffers whenever a SYN has the MSS option, and so
 * would lose part of a request to a repeated SYN-ACK. It never offers to scale its window.
 */
static void spare_qemu(struct tcp_hdr *header)
{
    const struct tcp_pcb *pcb = in_hand ? in_hand->pcb : NULL;

    if (pcb && pcb->state == SYN_RCVD && !(pcb->flags & TF_WND_SCALE))
        memset(header + 1, LWIP_TCP_OPT_NOP, MSS_OPTION_BYTES);
}

static err_t send_segment(const struct envelope *envelope, const struct pbuf *segment)
{
    size_t length = segment->tot_len;
    uint8_t *start = (envelope->is_local ? add_local : posix_ip_add_packet)(envelope, length);
    struct tcp_hdr *header = (struct tcp_hdr *)start;

    if (!start)
        return ERR_MEM;
    for (uint8_t *next = start; segment; segment = segment->next)
        next = mempcpy(next, segment->payload, segment->len);
    if (envelope->is_local)
        return ERR_OK;
    if (TCPH_FLAGS(header) & TCP_SYN)
        spare_qemu(header);
    header->chksum = posix_ip_checksum(envelope, start, length);
    return ERR_OK;
}

void posix_tcp_answer(const struct envelope *received, const struct tcp_hdr *header,
                      uint32_t sequence, uint32_t acknowledged, uint8_t flags)
{
    struct envelope envelope = {received->to,      received->from, IPPROTO_TCP, IP_DEFAULT_HOPS, 0,
                                received->is_local};
    struct tcp_hdr answer = {.src = header->dest,
                             .dest = header->src,
                             .seqno = lwip_htonl(sequence),
                             .ackno = lwip_htonl(acknowledged)};

    TCPH_HDRLEN_FLAGS_SET(&answer, TCP_HLEN / 4, flags);
    send_segment(&envelope,
                 &(struct pbuf){.payload = &answer, .tot_len = TCP_HLEN, .len = TCP_HLEN});
}

static __attribute__((flatten)) err_t send_for_connection(const struct pbuf *segment)
{
    struct envelope envelope =
        posix_inet_envelope(&in_hand->inet, in_hand->inet.endpoint.ends.remote);

    envelope.is_local = in_hand->is_local;
    return send_segment(&envelope, segment);
}

/* lwIP reads it only to settle a segment's size. */
static struct netif *route(void)
{
    int headers = ip_header_bytes(in_hand->inet.endpoint.ends.remote) + TCP_HLEN;
    int most = in_hand->options.max_segment ? in_hand->options.max_segment : TCP_MSS;

    interface.mtu = MIN(most + headers, in_hand->is_local ? UINT16_MAX : LINK_MTU);
    return &interface;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

err_t ip4_output_if(struct pbuf *segment, const ip4_addr_t *from, const ip4_addr_t *to, u8_t hops,
                    u8_t service, u8_t protocol, struct netif *netif)
{
    return send_for_connection(segment);
}

err_t ip6_output_if(struct pbuf *segment, const ip6_addr_t *from, const ip6_addr_t *to, u8_t hops,
                    u8_t service, u8_t protocol, struct netif *netif)
{
    return send_for_connection(segment);
}

struct netif *ip4_route(const ip4_addr_t *to)
{
    return route();
}

struct netif *ip6_route(const ip6_addr_t *from, const ip6_addr_t *to)
{
    return route();
}

u16_t nd6_get_destination_mtu(const ip6_addr_t *to, struct netif *netif)
{
    return netif->mtu;
}

/* lwIP has no cause to ask these three: each connection has its addresses, and no interface. */
struct netif *netif_get_by_index(u8_t index)
{
    return NULL;
}

const ip_addr_t *ip6_select_source_address(struct netif *netif, const ip6_addr_t *to)
{
    return NULL;
}

u8_t ip4_addr_isbroadcast_u32(u32_t address, const struct netif *netif)
{
    return false;
}

/* lwIP would start its own timer here. */
void tcp_timer_needed(void)
{
}

/* Only data that would wait behind other data is not urgent. */
void *mem_malloc(mem_size_t bytes)
{
    const size_t longest_control = 160;
    bool is_urgent = bytes <= longest_control || !tcp_has_output(in_hand->pcb);

    return (is_urgent ? posix_inet_allocate_urgently : posix_inet_allocate)(bytes);
}

void *mem_trim(void *block, mem_size_t bytes)
{
    return block;
}

void mem_free(void *block)
{
    posix_inet_free(block);
}

void *memp_malloc(memp_t type)
{
    if (type == MEMP_TCP_PCB)
        return posix_allocate(sizeof(struct tcp_pcb));
    return type == MEMP_TCP_SEG ? posix_inet_allocate_urgently(sizeof(struct tcp_seg)) : NULL;
}

void memp_free(memp_t type, void *block)
{
    (type == MEMP_TCP_PCB ? posix_free : posix_inet_free)(block);
}
