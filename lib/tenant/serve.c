#include <err.h>
#include <interfaces/nic.h>
#include <janus/network.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "exchange.h"
#include "lib/lwip/network.h"
#include "tcp_service.h"
#include "udp_service.h"

/* Ten seconds in all: a restart waits at most one. */
enum {
    RESTART_POLLS = 1000,
    RESTART_POLL_MICROSECONDS = 10000,
};

char *exchange_buffer;

static void check(long status, const char *what)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s: %s", what, janus_strerror(status));
}

/* The manager keeps nothing of a connection, so its restart costs only the packets in flight. */
static long await_nic_manager(void)
{
    uint32_t address;
    long status = JANUS_SERVER_DIED;

    for (int i = 0; i < RESTART_POLLS && status == JANUS_SERVER_DIED; i++) {
        usleep(RESTART_POLL_MICROSECONDS);
        status = nic_address(&address);
    }
    return status;
}

void tenant_serve(char *buffer, const char *service)
{
    uint16_t port = 0;
    uint32_t count;

    if (nic_port(0, &port) < 0)
        errx(EXIT_FAILURE, "no port to serve: give this component `ports` in the spec");
    check(janus_network_start(), "cannot start the network");
    exchange_buffer = buffer;
    /* Other tenants may hold all of memcached's connections for now. Each datagram tries again. */
    long opened = udp_service_start();
    if (opened < 0)
        warnx("no connection for datagrams yet: %s", janus_strerror(opened));

    for (count = 0; nic_port(count, &port) >= 0; count++)
        if (!tcp_service_listen(port) || !udp_service_listen(port))
            errx(EXIT_FAILURE, "no memory to listen on port %u", port);

    printf("serving %s on TCP and UDP port%s", service, count > 1 ? "s" : "");
    for (uint32_t i = 0; nic_port(i, &port) >= 0; i++)
        printf("%s %u", i > 0 ? "," : "", port);
    printf("\n");
    fflush(stdout);

    for (;;) {
        long status = lwip_port_round();

        check(status == JANUS_SERVER_DIED ? await_nic_manager() : status, "the NIC manager failed");
    }
}
