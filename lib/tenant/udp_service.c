/* Passes each datagram to memcached, and sends the datagrams of its reply at once. */
#include <unchecked.h> /* it binds only the ports that the spec gives */

#include "udp_service.h"

#include <errno.h>
#include <lwip/udp.h>
#include <string.h>
#include <sys/param.h>

#include "datagram.h"
#include "exchange.h"
#include "lib/lwip/link.h"
#include "oversize.h"

/* A few bytes can ask for gigabytes, during which the tenant would serve nobody else. */
enum {
    MAX_REPLY_BYTES = 4 << 20,
};

_Static_assert(UINT16_MAX + MEMCACHED_DATAGRAM_ROOM <= TENANT_BUFFER_BYTES,
               "in a full buffer, any request leaves room for a reply");

static uint64_t connection;

long udp_service_start(void)
{
    return backend_open(MEMCACHED_DATAGRAMS, &connection);
}

static void send_datagrams(const struct endpoints *endpoints, struct reply reply)
{
    uint16_t length;

    for (size_t offset = 0; offset < reply.length; offset += sizeof length + length) {
        memcpy(&length, reply.bytes + offset, sizeof length);
        if (sizeof length + length > MIN(reply.length - offset, MEMCACHED_DATAGRAM_ROOM))
            return;
        datagram_send(endpoints, reply.bytes + offset + sizeof length, length);
    }
}

/* The request is in the exchange buffer. */
static void answer(const struct endpoints *endpoints, uint32_t length)
{
    uint32_t room = MIN(exchange_buffer_bytes - length, exchange_most_room);
    struct reply reply = exchange(connection, length, room);

    /* memcached has restarted, and has not seen this request. */
    if (reply.status == -EBADF && udp_service_start() == 0)
        reply = exchange(connection, length, room);
    for (size_t sent = 0;; reply = exchange(connection, 0, exchange_most_room)) {
        send_datagrams(endpoints, reply);
        sent += reply.length;
        if (reply.status != MEMCACHED_MORE || sent >= MAX_REPLY_BYTES)
            break;
    }

    /* The rest of this reply must not reach the next sender. */
    if (reply.status != MEMCACHED_IDLE) {
        backend_close(connection);
        udp_service_start();
    }
}

static bool is_too_large(uint32_t length)
{
    return length + MEMCACHED_DATAGRAM_ROOM > exchange_buffer_bytes;
}

/* At its first fragment, since there may be no room to gather the others either. */
static __attribute__((noinline)) bool refuse_if_too_large(const void *packet, uint32_t length)
{
    struct datagram start;

    if (!is_too_large(datagram_parse_start(packet, length, &start)))
        return false;
    oversize_refuse(&start);
    return true;
}

/* The NIC manager delivers only what is for this tenant's ports, and all of those are served. */
static bool on_packet(const void *packet, uint32_t length)
{
    struct datagram request;

    if (!datagram_parse(packet, length, &request))
        return exchange_buffer_bytes < TENANT_BUFFER_BYTES && refuse_if_too_large(packet, length);
    memcpy(exchange_buffer, request.bytes, request.length);
    answer(&request.endpoints, request.length);
    return true;
}

/* What lwIP has made of the other packets: mostly datagrams that came in fragments. */
static void on_datagram(void *unused, struct udp_pcb *socket, struct pbuf *request,
                        const ip_addr_t *address, uint16_t port)
{
    struct endpoints endpoints = {address->addr, ip4_current_dest_addr()->addr, lwip_htons(port),
                                  lwip_htons(socket->local_port)};

    (void)unused;
    if (is_too_large(request->tot_len))
        oversize_refuse(&(struct datagram){endpoints, request->payload, request->len});
    else
        answer(&endpoints, pbuf_copy_partial(request, exchange_buffer, request->tot_len, 0));
    pbuf_free(request);
}

bool udp_service_listen(uint16_t port)
{
    struct udp_pcb *socket = udp_new();

    if (!socket || udp_bind(socket, IP4_ADDR_ANY, port) != ERR_OK)
        return false;
    lwip_link_shortcut = on_packet;
    udp_recv(socket, on_datagram, NULL);
    return true;
}
