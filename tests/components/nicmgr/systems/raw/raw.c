/* Binds and calls with lwIP's raw API. `far` is the port of the host's echo servers. */
#include <janus/network.h>
#include <lwip/tcp.h>
#include <lwip/udp.h>
#include <stdio.h>
#include <stdlib.h>

static err_t on_data(void *unused, struct tcp_pcb *connection, struct pbuf *data, err_t error)
{
    (void)unused;
    (void)connection;
    if (data) {
        printf("TCP says %.*s\n", data->len, (const char *)data->payload);
        pbuf_free(data);
    }
    return error;
}

static err_t on_connected(void *unused, struct tcp_pcb *connection, err_t error)
{
    (void)unused;
    (void)error;
    tcp_recv(connection, on_data);
    return tcp_write(connection, "raw", 3, 0);
}

static void on_datagram(void *unused, struct udp_pcb *socket, struct pbuf *data,
                        const ip_addr_t *peer, u16_t port)
{
    (void)unused;
    (void)socket;
    (void)peer;
    (void)port;
    printf("UDP says %.*s\n", data->len, (const char *)data->payload);
    pbuf_free(data);
}

static err_t send_to(struct udp_pcb *socket, const ip_addr_t *peer, u16_t port)
{
    struct pbuf *data = pbuf_alloc(PBUF_TRANSPORT, 3, PBUF_RAM);

    pbuf_take(data, "raw", 3);

    err_t error = udp_sendto(socket, data, peer, port);
    pbuf_free(data);
    return error;
}

int main(void)
{
    const ip_addr_t host = IPADDR4_INIT_BYTES(10, 0, 2, 2);
    u16_t far = strtol(getenv("far"), NULL, 10);
    u16_t forbidden = strtol(getenv("forbidden"), NULL, 10);

    if (janus_network_start() < 0)
        return 1;

    struct udp_pcb *socket = udp_new();
    udp_recv(socket, on_datagram, NULL);
    printf("bind %d", tcp_bind(tcp_new(), IP4_ADDR_ANY, 80));
    printf(" %d", tcp_bind(tcp_new(), IP4_ADDR_ANY, 8081));
    printf(" %d", udp_bind(udp_new(), IP4_ADDR_ANY, 8081));
    printf(", forbidden %d", tcp_connect(tcp_new(), &host, forbidden, on_connected));
    printf(" %d", send_to(socket, &host, forbidden));
    printf(", allowed %d", tcp_connect(tcp_new(), &host, far, on_connected));
    printf(" %d\n", send_to(socket, &host, far));
    while (janus_network_round() == 0)
        continue;
    return 1;
}
