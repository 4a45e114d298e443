/*
 * The shipped tenant, except that a port below 10000 takes orders, one to a datagram:
 *   read ADDRESS, write ADDRESS
 *   destroy NAME, create NAME, restart NAME    print "ORDER: done" once that has happened
 */
#include "components/memcached-tenant/main.c"

#include <interfaces/control.h>
#include <lwip/udp.h>
#include <stdio.h>
#include <string.h>

#include "lib/tenant/udp_service.h"

static long destroy(const char *name)
{
    uint8_t status;

    control_destroy(janus_find(name));
    return control_await_gone(janus_find(name), JANUS_FOREVER, &status);
}

static long create(const char *name)
{
    control_create(janus_find(name));
    return control_await_ready(janus_find(name), JANUS_FOREVER);
}

static long obey(const char *verb, const char *object)
{
    volatile char *address = (volatile char *)strtoull(object, NULL, 0);

    if (strcmp(verb, "read") == 0)
        return *address;
    if (strcmp(verb, "write") == 0)
        return *address = 0;
    if (strcmp(verb, "create") == 0)
        return create(object);
    long status = destroy(object);
    return status == 0 && strcmp(verb, "restart") == 0 ? create(object) : status;
}

static void on_order(void *unused, struct udp_pcb *socket, struct pbuf *order,
                     const ip_addr_t *address, uint16_t port)
{
    char verb[64] = "";
    char *object = verb;

    (void)unused, (void)socket, (void)address, (void)port;
    pbuf_copy_partial(order, verb, sizeof verb - 1, 0);
    pbuf_free(order);
    strsep(&object, " ");
    printf("%s %s: %s\n", verb, object, obey(verb, object) == 0 ? "done" : "failed");
}

static bool listen_for_orders(uint16_t port)
{
    struct udp_pcb *socket = udp_new();

    udp_recv(socket, on_order, NULL);
    return udp_bind(socket, IP4_ADDR_ANY, port) == ERR_OK;
}

#define udp_service_listen(port) ((port) < 10000 ? listen_for_orders : udp_service_listen)(port)
#include "lib/tenant/serve.c"
