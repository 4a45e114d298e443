#include <err.h>
#include <interfaces/nic.h>
#include <janus/network.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "exchange.h"
#include "lib/lwip/blocks.h"
#include "lib/lwip/network.h"
#include "room.h"
#include "tcp_service.h"
#include "udp_service.h"

/* Ten seconds in all: a restart waits at most one. */
enum {
    RESTART_POLLS = 1000,
    RESTART_POLL_MICROSECONDS = 10000,
};

/* The heap's page tables come from the same pool, and a mapping must leave room for four more. */
enum {
    HEAP_TABLES = 2 + 4,
    PAGES_PER_TABLE = 512,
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

size_t tenant_free_bytes(void)
{
    size_t pages = (size_t)sysconf(_SC_AVPHYS_PAGES);
    size_t tables = HEAP_TABLES + pages / PAGES_PER_TABLE;

    return (pages - MIN(pages, tables)) * BLOCK_PAGE_BYTES;
}

void tenant_serve(char *buffer, const char *service, size_t backend_bytes)
{
    uint16_t port = 0;
    uint32_t count;

    if (nic_port(0, &port) < 0)
        errx(EXIT_FAILURE, "no port to serve: give this component `ports` in the spec");
    check(janus_network_start(), "cannot start the network");
    size_t bytes = tenant_free_bytes();
    exchange_buffer = buffer;
    /* Other tenants may hold all of memcached's connections for now. Each datagram tries again. */
    long opened = udp_service_start();
    if (opened < 0)
        warnx("no connection for datagrams yet: %s", janus_strerror(opened));

    for (count = 0; nic_port(count, &port) >= 0; count++)
        if (!tcp_service_listen(port) || !udp_service_listen(port))
            errx(EXIT_FAILURE, "no memory to listen on port %u", port);
    size_t missing = room_start(bytes - MIN(bytes, backend_bytes));
    if (missing > 0)
        errx(EXIT_FAILURE,
             "no room for connections: give this component at least %zuK more `memory`",
             missing >> 10);

    printf("serving %s on TCP and UDP port%s", service, count > 1 ? "s" : "");
    for (uint32_t i = 0; nic_port(i, &port) >= 0; i++)
        printf("%s %u", i > 0 ? "," : "", port);
    printf("\n");
    fflush(stdout);

    for (;;) {
        long status = lwip_port_round();

        check(status == JANUS_SERVER_DIED ? await_nic_manager() : status, "the NIC manager failed");
        tcp_service_give_turns();
    }
}
