/*
 * The shipped tenant, except that it obeys a datagram that starts with "order":
 *   order read ADDRESS, order write ADDRESS
 *   order count drops    makes a call that no other tenant does
 *   order age connections    as if their peers had been silent for three hours
 *   order destroy NAME, order create NAME, order restart NAME    print "...: done" afterwards
 */
#define backend_exchange shipped_exchange
#include "components/memcached-tenant/main.c"
#undef backend_exchange

#include <interfaces/control.h>
#include <interfaces/nic.h>
#include <lwip/priv/tcp_priv.h>
#include <stdio.h>
#include <string.h>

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

static long age_connections(void)
{
    for (struct tcp_pcb *each = tcp_active_pcbs; each; each = each->next)
        each->tmr -= 3 * 60 * 60 * 1000 / TCP_SLOW_INTERVAL;
    return 0;
}

static long obey(const char *verb, const char *object)
{
    volatile char *address = (volatile char *)strtoull(object, NULL, 0);

    if (strcmp(verb, "read") == 0)
        return *address;
    if (strcmp(verb, "write") == 0)
        return *address = 0;
    if (strcmp(verb, "count") == 0)
        return nic_dropped(&(uint64_t){0}, &(uint64_t){0});
    if (strcmp(verb, "age") == 0)
        return age_connections();
    if (strcmp(verb, "create") == 0)
        return create(object);
    long status = destroy(object);
    return status == 0 && strcmp(verb, "restart") == 0 ? create(object) : status;
}

long backend_exchange(uint64_t connection, uint32_t length, uint32_t room, uint32_t *consumed,
                      uint32_t *produced)
{
    char *text = region.base;
    char verb[16], object[64];

    text[length] = '\0';
    if (sscanf(text, "order %15s %63s", verb, object) != 2)
        return shipped_exchange(connection, length, room, consumed, produced);
    printf("%s %s: %s\n", verb, object, obey(verb, object) == 0 ? "done" : "failed");
    return MEMCACHED_IDLE;
}
