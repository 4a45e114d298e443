#include <err.h>
#include <errno.h>
#include <interfaces/nic.h>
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

/* The same pool pays for the heap's page tables, and for the C library's list of its ranges. */
enum {
    HEAP_TABLES = 2,
    PAGES_PER_TABLE = 512,
    PAGES_WITHOUT_LIST = 13, /* however they are scattered */
    FIRST_LIST_PAGES = 2,    /* with their page table */
    RANGES_PER_PAGE = 128,
};

enum {
    /* Both regions at their full sizes, their page tables, and the least room for connections. */
    LEAST_BYTES_FOR_FULL_BUFFERS = 176 << 10,
    MOST_ROOM = 16 << 10,
    USUAL_PORT = 11211,
};

char *exchange_buffer;
uint32_t exchange_buffer_bytes, exchange_most_room;

static void check(long status, const char *what)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s: %s", what, janus_strerror(status));
}

size_t tenant_free_bytes(void)
{
    size_t pages = (size_t)sysconf(_SC_AVPHYS_PAGES);

    pages -= MIN(pages, HEAP_TABLES + pages / PAGES_PER_TABLE);
    if (pages > PAGES_WITHOUT_LIST)
        pages = MAX(pages - FIRST_LIST_PAGES - pages / RANGES_PER_PAGE, (size_t)PAGES_WITHOUT_LIST);
    return pages * BLOCK_PAGE_BYTES;
}

uint32_t tenant_buffer_bytes(void)
{
    return tenant_free_bytes() < LEAST_BYTES_FOR_FULL_BUFFERS ? TENANT_LEAN_BUFFER_BYTES
                                                              : TENANT_BUFFER_BYTES;
}

/* Without `ports`, it serves other tenants on memcached's usual port. */
static bool find_port(uint32_t index, uint16_t *port)
{
    if (nic_port(index, port) >= 0)
        return true;
    *port = USUAL_PORT;
    return index == 0;
}

void tenant_serve(char *buffer, uint32_t buffer_bytes, const char *service, size_t backend_bytes)
{
    uint16_t port = 0;
    uint32_t count, address;

    if (nic_address(&address) == -EPERM)
        errx(EXIT_FAILURE,
             "no port to serve: give this component `ports`, or name it in a `connect`");
    check(
        lwip_port_start(buffer_bytes < TENANT_BUFFER_BYTES ? LEAST_BATCH_BYTES : USUAL_BATCH_BYTES),
        "cannot start the network");
    size_t bytes = tenant_free_bytes();
    exchange_buffer = buffer;
    exchange_buffer_bytes = buffer_bytes;
    exchange_most_room = MIN(buffer_bytes / 2, (uint32_t)MOST_ROOM);
    /* Other tenants may hold all of memcached's connections for now. Each datagram tries again. */
    long opened = udp_service_start();
    if (opened < 0)
        warnx("no connection for datagrams yet: %s", janus_strerror(opened));

    for (count = 0; find_port(count, &port); count++)
        if (!tcp_service_listen(port) || !udp_service_listen(port))
            errx(EXIT_FAILURE, "no memory to listen on port %u", port);
    lwip_port_release_pages();
    size_t missing = room_start(bytes - MIN(bytes, backend_bytes));
    if (missing > 0)
        errx(EXIT_FAILURE,
             "no room for connections: give this component at least %zuK more `memory`",
             missing >> 10);

    printf("serving %s on TCP and UDP port%s", service, count > 1 ? "s" : "");
    for (uint32_t i = 0; find_port(i, &port); i++)
        printf("%s %u", i > 0 ? "," : "", port);
    printf("\n");
    fflush(stdout);

    for (;;) {
        check(lwip_port_round(), "the NIC manager failed");
        tcp_service_give_turns();
    }
}
