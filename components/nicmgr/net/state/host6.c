#include "host6.h"

#include <string.h>

#include "host.h"
#include "number.h"

struct host6 host6;

const char *host6_set_address(const char *text)
{
    const char *slash = strchr(text, '/');

    host6 = (struct host6){.is_off = !*text};
    if (host6.is_off || strcmp(text, "auto") == 0)
        return NULL;
    if (!slash || !host_parse_address(text, slash - text, &host6.configured) ||
        address_is_ipv4(host6.configured))
        return "it must be \"auto\", \"\" for none, or an IPv6 address and a prefix length, like "
               "2001:db8::15/64";

    const char *rest = slash + 1;
    host6.is_static = true;
    host6.on_link_bits = take_number(&rest, 128);
    if (host6.on_link_bits == 0 || *rest)
        return "the prefix length must be from 1 to 128";
    if (!host6_takes_for_unicast(host6.configured) || address_is_link_local(host6.configured))
        return "tenants cannot use that address";
    return NULL;
}

const char *host6_set_gateway(const char *text)
{
    host6.gateway = (struct address){0};
    if (!*text)
        return NULL;
    if (!host6.is_static)
        return "leave it out, unless `address6` is a static address";
    if (!host_parse_address(text, strlen(text), &host6.gateway) ||
        !host6_takes_for_unicast(host6.gateway) || address_equal(host6.gateway, host6.configured))
        return "it must be another machine's IPv6 address, like fe80::1, or \"\" for none";
    return NULL;
}
