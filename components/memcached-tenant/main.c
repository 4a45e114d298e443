/* Serves memcached's protocols over TCP and UDP, on every port that the spec grants. */
#include <err.h>
#include <interfaces/nic.h>
#include <janus/network.h>
#include <stdio.h>
#include <stdlib.h>

#include "exchange.h"
#include "tcp_service.h"
#include "udp_service.h"

struct janus_region exchange_region;

static void check(long status, const char *what)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s: %s", what, janus_strerror(status));
}

int main(void)
{
    uint16_t port = 0;
    uint32_t count;

    if (nic_port(0, &port) < 0)
        errx(EXIT_FAILURE, "no port to serve: give this component `ports` in the spec");
    check(janus_network_start(), "cannot start the network");
    check(memcached_share(EXCHANGE_MAX_INPUT + EXCHANGE_MAX_ROOM, &exchange_region),
          "cannot share memory with memcached");
    check(udp_service_start(), "cannot connect to memcached");

    for (count = 0; nic_port(count, &port) >= 0; count++)
        if (!tcp_service_listen(port) || !udp_service_listen(port))
            errx(EXIT_FAILURE, "no memory to listen on port %u", port);

    printf("serving memcached on TCP and UDP port%s", count > 1 ? "s" : "");
    for (uint32_t i = 0; nic_port(i, &port) >= 0; i++)
        printf("%s %u", i > 0 ? "," : "", port);
    printf("\n");
    fflush(stdout);

    for (;;)
        check(janus_network_round(), "the NIC manager failed");
}
