/* Passes each datagram to memcached, and sends the datagrams of its reply at once. */
#include "udp_service.h"

#include <errno.h>
#include <lwip/udp.h>
#include <string.h>
#include <sys/param.h>

#include "exchange.h"

/* A few bytes can ask for gigabytes, during which the tenant would serve nobody else. */
enum {
    MAX_REPLY_BYTES = 4 << 20,
};

_Static_assert(UINT16_MAX + MEMCACHED_DATAGRAM_ROOM <= TENANT_BUFFER_BYTES,
               "any request leaves room for a reply");

static uint64_t connection;

long udp_service_start(void)
{
    return backend_open(MEMCACHED_DATAGRAMS, &connection);
}

static void send_datagrams(struct udp_pcb *socket, struct reply reply, const ip_addr_t *address,
                           uint16_t port)
{
    uint16_t length;

    for (size_t offset = 0; offset < reply.length; offset += sizeof length + length) {
        memcpy(&length, reply.bytes + offset, sizeof length);
        if (offset + sizeof length + length > reply.length)
            return;

        struct pbuf *datagram = pbuf_alloc(PBUF_TRANSPORT, length, PBUF_RAM);
        if (!datagram)
            return;
        memcpy(datagram->payload, reply.bytes + offset + sizeof length, length);
        udp_sendto(socket, datagram, address, port);
        pbuf_free(datagram);
    }
}

static void on_datagram(void *unused, struct udp_pcb *socket, struct pbuf *request,
                        const ip_addr_t *address, uint16_t port)
{
    uint32_t length = pbuf_copy_partial(request, exchange_buffer, request->tot_len, 0);
    uint32_t room = MIN(TENANT_BUFFER_BYTES - length, EXCHANGE_MAX_ROOM);
    struct reply reply = exchange(connection, length, room);

    (void)unused;
    /* memcached has restarted, and has not seen this request. */
    if (reply.status == -EBADF && udp_service_start() == 0)
        reply = exchange(connection, length, room);
    send_datagrams(socket, reply, address, port);
    for (size_t sent = reply.length; reply.status == MEMCACHED_MORE && sent < MAX_REPLY_BYTES;
         sent += reply.length) {
        reply = exchange(connection, 0, EXCHANGE_MAX_ROOM);
        send_datagrams(socket, reply, address, port);
    }

    /* The rest of this reply must not reach the next sender. */
    if (reply.status != MEMCACHED_IDLE) {
        backend_close(connection);
        udp_service_start();
    }
    pbuf_free(request);
}

bool udp_service_listen(uint16_t port)
{
    struct udp_pcb *socket = udp_new();

    if (!socket || udp_bind(socket, IP4_ADDR_ANY, port) != ERR_OK)
        return false;
    udp_recv(socket, on_datagram, NULL);
    return true;
}
