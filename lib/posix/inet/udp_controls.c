#include "udp_controls.h"

#include <errno.h>
#include <string.h>
#include <sys/time.h>

#include "ip/host.h"
#include "lib/posix/core/platform.h"

enum {
    LOOPBACK_INDEX = 1,
    LINK_INDEX = 2,
};

static long choose_source(struct envelope *envelope, struct ip source)
{
    if (ip_is_any(source))
        return 0;
    envelope->from = source;
    return posix_host_owns(source) ? 0 : ip_is_v4(source) ? -ENETUNREACH : -EINVAL;
}

static long read_control(const struct control_header *header, struct envelope *envelope)
{
    size_t bytes = header->length - sizeof *header;
    bool is_v6 = header->level == IPPROTO_IPV6;
    union {
        struct in_pktinfo v4;
        struct in6_pktinfo v6;
        struct ip address;
        int number;
    } data = {0};

    memcpy(&data, header + 1, bytes < sizeof data ? bytes : sizeof data);
    if (header->type == (is_v6 ? IPV6_PKTINFO : IP_PKTINFO)) {
        if (bytes != (is_v6 ? sizeof data.v6 : sizeof data.v4))
            return -EINVAL;
        return choose_source(envelope,
                             is_v6 ? data.address : ip_from_v4(data.v4.ipi_spec_dst.s_addr));
    }
    bool is_hops = header->type == (is_v6 ? IPV6_HOPLIMIT : IP_TTL);
    bool is_service = header->type == (is_v6 ? IPV6_TCLASS : IP_TOS);

    if (!(is_hops || is_service) || (bytes != sizeof(int) && (bytes != 1 || is_v6 || is_hops)) ||
        data.number < (is_v6 ? -1 : is_hops) || data.number > UINT8_MAX)
        return -EINVAL;
    if (data.number >= 0 && is_v6 != ip_is_v4(envelope->to))
        *(is_hops ? &envelope->hops : &envelope->service) = data.number;
    return 0;
}

long posix_udp_read_controls(const struct message *message, struct envelope *envelope)
{
    long status = 0;

    for (const struct control_header *each = NULL;
         status == 0 && (each = posix_next_control(message, each));) {
        if (each->level == IPPROTO_IP || each->level == IPPROTO_IPV6)
            status = read_control(each, envelope);
        else if (each->level == IPPROTO_UDP) /* it would cut the datagram up */
            status = -EINVAL;
    }
    return status;
}

static void give_number(struct message *message, int level, int type, int number)
{
    posix_give_control(message, level, type, &number, sizeof number);
}

void posix_udp_give_controls(const struct inet_socket *self, struct message *message,
                             const struct envelope *envelope, uint64_t date)
{
    bool is_v6 = !ip_is_v4(envelope->to);
    int level = is_v6 ? IPPROTO_IPV6 : IPPROTO_IP;
    int index = envelope->is_local ? LOOPBACK_INDEX : LINK_INDEX;

    if (self->socket.options.wants_timestamps) {
        uint64_t microseconds = (date ? date : posix_date()) / 1000;
        struct timeval time = {microseconds / 1000000, microseconds % 1000000};

        posix_give_control(message, SOL_SOCKET, SO_TIMESTAMP, &time, sizeof time);
    }
    if (self->ip.wants_destination[1]) {
        struct in6_pktinfo destination = {.ipi6_ifindex = index};

        memcpy(&destination.ipi6_addr, &envelope->to, sizeof envelope->to);
        posix_give_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &destination, sizeof destination);
    }
    if (self->ip.wants_destination[0] && !is_v6) {
        struct in_addr address = {ip_to_v4(envelope->to)};
        struct in_pktinfo destination = {index, address, address};

        posix_give_control(message, IPPROTO_IP, IP_PKTINFO, &destination, sizeof destination);
    }
    if (self->ip.wants_hops[is_v6])
        give_number(message, level, is_v6 ? IPV6_HOPLIMIT : IP_TTL, envelope->hops);
    if (self->ip.wants_service[is_v6] && is_v6)
        give_number(message, level, IPV6_TCLASS, envelope->service);
    else if (self->ip.wants_service[is_v6])
        posix_give_control(message, level, IP_TOS, &envelope->service, 1);
}
