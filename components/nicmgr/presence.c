#include "presence.h"

#include <janus.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/random.h>

#include "link.h"
#include "net/arp/arp.h"
#include "net/dhcp/dhcp.h"
#include "net/discovery.h"
#include "net/state/routes.h"

static char name[48];
static const char *static_address;
static _Atomic bool wants_ipv6;
static bool hears_groups;

void report(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    printf("%s ", name);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

uint32_t random_number(void)
{
    uint32_t number = 0;

    (void)getrandom(&number, sizeof number, 0);
    return number;
}

void presence_introduce(const char *driver, const char *address)
{
    const uint8_t *mac = host.mac.bytes;

    (void)snprintf(name, sizeof name, "%s %02x:%02x:%02x:%02x:%02x:%02x", driver, mac[0], mac[1],
                   mac[2], mac[3], mac[4], mac[5]);
    static_address = address;
}

void presence_want_ipv6(void)
{
    if (!wants_ipv6 && !host6.is_off) {
        wants_ipv6 = true;
        timers_request(janus_now());
    }
}

void presence_prepare(bool link_is_up)
{
    if (link_is_up && wants_ipv6 && !hears_groups) {
        link_hear_groups();
        hears_groups = true;
    }
}

static void update_ipv6(bool link_is_up)
{
    static bool was_up;

    if (link_is_up && hears_groups && !was_up)
        discovery_start(janus_now());
    was_up = link_is_up && hears_groups;
    /* The wish may have come since presence_prepare. */
    if (link_is_up && wants_ipv6 && !hears_groups)
        timers_request(janus_now());
}

static void update_ipv4(bool link_is_up)
{
    static bool is_known;
    static bool was_up;

    if (is_known && link_is_up == was_up)
        return;
    if (!link_is_up) {
        report(is_known ? "has lost its link" : "is waiting for its link");
    } else if (host.uses_dhcp) {
        report("has its link, and is asking DHCP for an address");
        dhcp_start(janus_now());
    } else {
        arp_announce();
        report("is up at %s", static_address);
    }
    is_known = true;
    was_up = link_is_up;
}

void presence_update(bool link_is_up)
{
    update_ipv4(link_is_up);
    update_ipv6(link_is_up);
}
