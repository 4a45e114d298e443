/* Uses lwIP as the manual says, and runs no more rounds once it has echoed a datagram. */
#include <janus/network.h>
#include <lwip/udp.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static void echo(void *done, struct udp_pcb *socket, struct pbuf *datagram,
                 const ip_addr_t *address, uint16_t port)
{
    *(bool *)done = udp_sendto(socket, datagram, address, port) == ERR_OK;
    pbuf_free(datagram);
}

int main(void)
{
    bool done = false;

    janus_network_start();
    struct udp_pcb *socket = udp_new();
    udp_bind(socket, IP4_ADDR_ANY, 11211);
    udp_recv(socket, echo, &done);
    puts("listening");
    while (!done && janus_network_round() == 0) {
    }
    return pause(); /* the reply may still wait for ARP */
}
