/* Reads the params and brings the network up. */
#include <janus.h>

#include "fail.h"
#include "link.h"
#include "net/arp.h"
#include "net/fragments.h"
#include "net/host.h"
#include "poller.h"

/* Gives `apply` the param's text, and returns that. */
static const char *configure(const char *key, const char *fallback,
                             const char *(*apply)(const char *))
{
    const char *given = getenv(key);
    const char *text = given ? given : fallback;
    const char *problem = apply(text);

    if (problem)
        FAIL("param `%s` is \"%.64s\"%s: %s", key, text, given ? "" : " by default", problem);
    return text;
}

void janus_init(void)
{
    const char *address = configure("address", "10.0.2.15/24", host_set_address);
    configure("gateway", "10.0.2.2", host_set_gateway);
    configure("janus.ports", "", tenants_configure);

    const char *driver = link_start(tenants_buffer_limit() + EARLY_FRAGMENTS, &host.mac);
    arp_announce();
    link_flush();
    poller_start();

    const uint8_t *mac = host.mac.bytes;
    printf("%s %02x:%02x:%02x:%02x:%02x:%02x is up at %s\n", driver, mac[0], mac[1], mac[2], mac[3],
           mac[4], mac[5], address);
}
