/* Keeps the datagrams that come to ports 7 and 8, and echoes them when one comes to port 9. */
#include <err.h>
#include <janus/network.h>
#include <lwip/udp.h>
#include <stdio.h>

enum {
    FIRST_PORT = 7,
    RELEASING_PORT = 9,
    MOST_KEPT = 16,
};

static struct request {
    struct udp_pcb *socket;
    struct pbuf *text;
    ip_addr_t peer;
    u16_t port;
} kept[MOST_KEPT];
static int count;

static void receive(void *unused, struct udp_pcb *socket, struct pbuf *text, const ip_addr_t *peer,
                    u16_t port)
{
    (void)unused;
    if (socket->local_port == RELEASING_PORT) {
        for (; count; pbuf_free(kept[count].text)) {
            const struct request *each = &kept[--count];

            udp_sendto(each->socket, each->text, &each->peer, each->port);
        }
    } else if (count < MOST_KEPT) {
        kept[count++] =
            (struct request){socket, pbuf_clone(PBUF_TRANSPORT, PBUF_RAM, text), *peer, port};
        printf("keeping %d\n", count);
    }
    pbuf_free(text);
}

int main(void)
{
    if (janus_network_start() < 0)
        errx(1, "cannot start");
    for (int port = FIRST_PORT; port <= RELEASING_PORT; port++) {
        struct udp_pcb *socket = udp_new();

        if (!socket || udp_bind(socket, IP_ADDR_ANY, port) != ERR_OK)
            errx(1, "cannot listen on port %d", port);
        udp_recv(socket, receive, NULL);
    }
    puts("listening");
    while (janus_network_round() >= 0)
        continue;
    errx(1, "the network is gone");
}
