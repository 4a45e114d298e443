/* The socket options of IP's level. */
#include <errno.h>
#include <stddef.h>

#include "inet.h"
#include "ip/host.h"
#include "ip/output.h"

enum {
    LOOPBACK_MTU = 65535,
    CONGESTION_BITS = 3, /* of the type of service; TCP keeps them for itself */
};

struct rule {
    uint8_t level, name, offset;
    uint8_t most;  /* 1 for a flag */
    int16_t least; /* with -1, that stands for the default */
};

#define RULE(level, name, field, least, most)                                                      \
    {                                                                                              \
        level, name, offsetof(struct ip_options, field), most, least                               \
    }

static const struct rule rules[] = {
    RULE(IPPROTO_IP, IP_TTL, hops[0], -1, 255),
    RULE(IPPROTO_IP, IP_TOS, service[0], 0, 255),
    RULE(IPPROTO_IP, IP_MTU_DISCOVER, mtu_discovery[0], 0, IP_PMTUDISC_OMIT),
    RULE(IPPROTO_IP, IP_PKTINFO, wants_destination[0], 0, 1),
    RULE(IPPROTO_IP, IP_RECVTTL, wants_hops[0], 0, 1),
    RULE(IPPROTO_IP, IP_RECVTOS, wants_service[0], 0, 1),
    RULE(IPPROTO_IP, IP_RECVERR, wants_errors[0], 0, 1),
    RULE(IPPROTO_IP, IP_MULTICAST_TTL, multicast_hops[0], -1, 255),
    RULE(IPPROTO_IP, IP_MULTICAST_LOOP, multicast_loops[0], 0, 1),
    RULE(IPPROTO_IP, IP_FREEBIND, binds_freely, 0, 1),
    RULE(IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, binds_no_port, 0, 1),
    RULE(IPPROTO_IPV6, IPV6_UNICAST_HOPS, hops[1], -1, 255),
    RULE(IPPROTO_IPV6, IPV6_TCLASS, service[1], -1, 255),
    RULE(IPPROTO_IPV6, IPV6_MTU_DISCOVER, mtu_discovery[1], 0, IP_PMTUDISC_OMIT),
    RULE(IPPROTO_IPV6, IPV6_RECVPKTINFO, wants_destination[1], 0, 1),
    RULE(IPPROTO_IPV6, IPV6_RECVHOPLIMIT, wants_hops[1], 0, 1),
    RULE(IPPROTO_IPV6, IPV6_RECVTCLASS, wants_service[1], 0, 1),
    RULE(IPPROTO_IPV6, IPV6_RECVERR, wants_errors[1], 0, 1),
    RULE(IPPROTO_IPV6, IPV6_MULTICAST_HOPS, multicast_hops[1], -1, 255),
    RULE(IPPROTO_IPV6, IPV6_MULTICAST_LOOP, multicast_loops[1], 0, 1),
};

const struct ip_options posix_inet_default_options = {
    .hops = {IP_DEFAULT_HOPS, IP_DEFAULT_HOPS},
    .mtu_discovery = {IP_PMTUDISC_WANT, IP_PMTUDISC_WANT},
    .multicast_hops = {1, 1},
    .multicast_loops = {1, 1},
};

static bool is(const struct option *option, int level, int name)
{
    return option->level == level && option->name == name;
}

static const struct rule *rule_of(const struct option *option)
{
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (is(option, rules[i].level, rules[i].name))
            return &rules[i];
    return NULL;
}

static int16_t *field(const struct ip_options *options, const struct rule *rule)
{
    return (int16_t *)((char *)options + rule->offset);
}

static bool has_level(const struct socket *socket, int level)
{
    return level == IPPROTO_IP || (level == IPPROTO_IPV6 && socket->domain == AF_INET6);
}

long posix_inet_get_option(struct socket *socket, struct option *option)
{
    const struct inet_socket *self = inet_socket_of(socket);
    const struct rule *rule = rule_of(option);
    struct ip remote = self->endpoint.ends.remote;

    if (!has_level(socket, option->level))
        return socket->domain == AF_INET && option->level != SOL_SOCKET ? -EOPNOTSUPP
                                                                        : -ENOPROTOOPT;
    if (is(option, IPPROTO_IP, IP_OPTIONS)) {
        option->length = 0;
        return 0;
    }
    if (rule) {
        option->number = *field(&self->ip, rule);
    } else if (is(option, IPPROTO_IPV6, IPV6_V6ONLY)) {
        option->number = self->endpoint.is_v6_only;
    } else if (is(option, IPPROTO_IP, IP_MTU) || is(option, IPPROTO_IPV6, IPV6_MTU)) {
        if (ip_is_any(remote))
            return -ENOTCONN;
        option->number = posix_host_owns(remote) ? LOOPBACK_MTU : posix_ip_mtu(remote);
    } else {
        return -ENOPROTOOPT;
    }
    bool is_byte = option->level == IPPROTO_IP && option->length < sizeof(int);

    option->length = is_byte ? 1 : sizeof(int);
    return 0;
}

static long set_by_rule(struct inet_socket *self, const struct rule *rule, int value)
{
    int16_t *place = field(&self->ip, rule);
    bool is_stream = self->socket.type == SOCK_STREAM;

    if (rule->most == 1)
        value = value != 0;
    if (place == &self->ip.service[0])
        value &= UINT8_MAX;
    if (value < rule->least || value > rule->most || (place == &self->ip.hops[0] && value == 0) ||
        (place == &self->ip.multicast_hops[0] && is_stream))
        return -EINVAL;
    if (value == -1)
        value = *field(&posix_inet_default_options, rule);
    if (is_stream && (place == &self->ip.service[0] || place == &self->ip.service[1]))
        value &= ~CONGESTION_BITS;
    *place = value;
    return 0;
}

long posix_inet_set_option(struct socket *socket, const struct option *option)
{
    struct inet_socket *self = inet_socket_of(socket);
    const struct rule *rule = rule_of(option);
    bool is_short = option->length < sizeof(int);

    if (!has_level(socket, option->level))
        return -ENOPROTOOPT;
    if (is(option, IPPROTO_IP, IP_ADD_MEMBERSHIP) || is(option, IPPROTO_IPV6, IPV6_JOIN_GROUP))
        return -ENODEV;
    if (is(option, IPPROTO_IPV6, IPV6_V6ONLY)) {
        if (is_short || self->endpoint.port)
            return -EINVAL;
        self->endpoint.is_v6_only = option->number != 0;
        return 0;
    }
    if (!rule)
        return -ENOPROTOOPT;
    if (is_short && option->level == IPPROTO_IPV6)
        return -EINVAL;
    return set_by_rule(self, rule,
                       !is_short        ? option->number
                       : option->length ? *option->bytes
                                        : 0);
}
