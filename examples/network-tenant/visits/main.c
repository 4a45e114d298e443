/* Answers each datagram, a name, with how often that name has come. memcached keeps the counts. */
#include <err.h>
#include <errno.h>
#include <interfaces/memcached_items.h>
#include <janus/network.h>
#include <lwip/udp.h>
#include <stdio.h>
#include <string.h>

enum {
    PORT = 7000,
    KEY_AT = MEMCACHED_ITEMS_HEADER, /* `set` takes flags and an expiry before the key */
};

/* Shared with memcached. It holds the header, which stays zero, then a key, then its value. */
static struct janus_region region;

/* The new count, or a negative status. */
static long count_visit(const struct pbuf *name)
{
    char *key = (char *)region.base + KEY_AT;
    uint32_t length = 0;
    uint32_t flags = 0;
    long count = 0;

    if (name->tot_len > MEMCACHED_ITEMS_MAX_KEY)
        return -ENAMETOOLONG;
    pbuf_copy_partial(name, key, name->tot_len, 0);
    char *value = key + name->tot_len;
    long status =
        memcached_items_get(region.id, KEY_AT, name->tot_len, sizeof count, &length, &flags);
    if (status < 0 && status != -ENOENT)
        return status;
    if (status == 0 && length == sizeof count)
        memcpy(&count, value, sizeof count);
    count++;
    memcpy(value, &count, sizeof count);
    status = memcached_items_set(region.id, 0, name->tot_len, sizeof count);
    return status < 0 ? status : count;
}

static void answer(void *unused, struct udp_pcb *socket, struct pbuf *name, const ip_addr_t *peer,
                   u16_t port)
{
    long count = count_visit(name);
    char text[80];
    int length = count < 0 ? snprintf(text, sizeof text, "%.70s\n", janus_strerror(count))
                           : snprintf(text, sizeof text, "visit %ld\n", count);
    struct pbuf *reply = pbuf_alloc(PBUF_TRANSPORT, length, PBUF_RAM);

    (void)unused;
    pbuf_free(name);
    if (reply) {
        pbuf_take(reply, text, length);
        udp_sendto(socket, reply, peer, port);
        pbuf_free(reply);
    }
}

int main(void)
{
    long status = memcached_items_share(4096, &region);

    if (status < 0 || (status = janus_network_start()) < 0)
        errx(1, "cannot start: %s", janus_strerror(status));
    struct udp_pcb *socket = udp_new();
    if (!socket || udp_bind(socket, IP_ADDR_ANY, PORT) != ERR_OK)
        errx(1, "cannot listen on port %d", PORT);
    udp_recv(socket, answer, NULL);
    printf("counting visits on UDP port %d\n", PORT);
    while ((status = janus_network_round()) >= 0)
        continue;
    errx(1, "the network is gone: %s", janus_strerror(status));
}
