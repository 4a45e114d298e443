/* The links, addresses and routes, as rtnetlink(7) lays them out. No request can change them. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "lib/linux/interfaces.h"
#include "lib/posix/inet/ip/host.h"
#include "netlink.h"

enum type {
    NLMSG_ERROR = 2,
    NLMSG_DONE = 3,
    RTM_NEWLINK = 16,
    RTM_GETLINK = 18,
    RTM_NEWADDR = 20,
    RTM_GETADDR = 22,
    RTM_NEWROUTE = 24,
    RTM_GETROUTE = 26,
    RTM_GETNEIGH = 30,
    /* Each subject has four types: new, delete, get and set. */
    RTM_ACTIONS = 4,
    RTM_GET = 2,
};

enum flag {
    NLM_F_REQUEST = 1,
    NLM_F_MULTI = 2,
    NLM_F_ACK = 4,
    NLM_F_CAPPED = 0x100,
    NLM_F_DUMP = 0x300,
};

enum attribute_type {
    IFLA_ADDRESS = 1,
    IFLA_BROADCAST = 2,
    IFLA_IFNAME = 3,
    IFLA_MTU = 4,
    IFLA_QDISC = 6,
    IFLA_TXQLEN = 13,
    IFLA_OPERSTATE = 16,
    IFLA_GROUP = 27,
    IFA_ADDRESS = 1,
    IFA_LOCAL = 2,
    IFA_LABEL = 3,
    IFA_CACHEINFO = 6,
    RTA_DST = 1,
    RTA_OIF = 4,
    RTA_PREFSRC = 7,
};

enum {
    IF_OPER_UNKNOWN = 0,
    IF_OPER_UP = 6,
    IFA_F_PERMANENT = 0x80,
    RT_SCOPE_UNIVERSE = 0,
    RT_SCOPE_HOST = 254,
    RT_TABLE_MAIN = 254,
    RTPROT_BOOT = 3,
    RTN_UNICAST = 1,
    RTN_LOCAL = 2,
};

struct attribute {
    uint16_t length, type;
};

struct link_message {
    uint8_t family, padding;
    uint16_t hardware_type;
    int index;
    uint32_t flags, changed;
};

struct address_message {
    uint8_t family, prefix_bits, flags, scope;
    uint32_t index;
};

struct route_message {
    uint8_t family, destination_bits, source_bits, service, table, origin, scope, type;
    uint32_t flags;
};

struct writer {
    struct netlink_answer *answer;
    struct netlink_header *message; /* the latest in it */
    struct netlink_header model;
};

static void add(struct writer *writer, const void *data, size_t bytes)
{
    struct netlink_answer *answer = writer->answer;

    memcpy(answer->bytes + answer->length, data, bytes);
    answer->length += netlink_padded(bytes);
    writer->message->length += netlink_padded(bytes);
}

static void begin(struct writer *writer, enum type type, const void *body, size_t bytes)
{
    writer->message = (struct netlink_header *)(writer->answer->bytes + writer->answer->length);
    add(writer, &writer->model, sizeof writer->model);
    writer->message->type = type;
    add(writer, body, bytes);
}

static void add_attribute(struct writer *writer, enum attribute_type type, const void *data,
                          size_t bytes)
{
    add(writer, &(struct attribute){sizeof(struct attribute) + bytes, type},
        sizeof(struct attribute));
    add(writer, data, bytes);
}

static void add_number(struct writer *writer, enum attribute_type type, uint32_t number)
{
    add_attribute(writer, type, &number, sizeof number);
}

static void add_text(struct writer *writer, enum attribute_type type, const char *text)
{
    add_attribute(writer, type, text, strlen(text) + 1);
}

static void add_ip(struct writer *writer, enum attribute_type type, struct ip ip)
{
    if (ip_is_v4(ip))
        add_number(writer, type, ip_to_v4(ip));
    else
        add_attribute(writer, type, &ip, sizeof ip);
}

static uint8_t family_of(struct ip ip)
{
    return ip_is_v4(ip) ? AF_INET : AF_INET6;
}

static void add_link(struct writer *writer, const struct interface *interface)
{
    const bool is_loopback = interface->flags & IFF_LOOPBACK;
    uint8_t broadcast[HARDWARE_ADDRESS_BYTES];

    memset(broadcast, is_loopback ? 0 : 0xff, sizeof broadcast);
    begin(writer, RTM_NEWLINK,
          &(struct link_message){.hardware_type = interface->hardware_type,
                                 .index = interface->index,
                                 .flags = interface->flags},
          sizeof(struct link_message));
    add_text(writer, IFLA_IFNAME, interface->name);
    add_number(writer, IFLA_TXQLEN, TRANSMIT_QUEUE_LENGTH);
    add_attribute(writer, IFLA_OPERSTATE, &(uint8_t){is_loopback ? IF_OPER_UNKNOWN : IF_OPER_UP},
                  1);
    add_number(writer, IFLA_MTU, interface->mtu);
    add_number(writer, IFLA_GROUP, 0);
    add_text(writer, IFLA_QDISC, "noqueue");
    add_attribute(writer, IFLA_ADDRESS, interface->hardware_address, HARDWARE_ADDRESS_BYTES);
    add_attribute(writer, IFLA_BROADCAST, broadcast, sizeof broadcast);
}

static void add_address(struct writer *writer, const struct interface *interface,
                        const struct interface_address *address)
{
    static const uint32_t FOR_EVER[4] = {UINT32_MAX, UINT32_MAX};

    begin(writer, RTM_NEWADDR,
          &(struct address_message){family_of(address->ip), address->prefix_bits, IFA_F_PERMANENT,
                                    ip_is_loopback(address->ip) ? RT_SCOPE_HOST : RT_SCOPE_UNIVERSE,
                                    interface->index},
          sizeof(struct address_message));
    add_ip(writer, IFA_ADDRESS, address->ip);
    if (ip_is_v4(address->ip)) {
        add_ip(writer, IFA_LOCAL, address->ip);
        add_text(writer, IFA_LABEL, interface->name);
    }
    add_attribute(writer, IFA_CACHEINFO, FOR_EVER, sizeof FOR_EVER);
}

/* To anywhere, if the envelope has no destination. */
static void add_route(struct writer *writer, const struct envelope *envelope, int index)
{
    const uint8_t bits = ip_is_any(envelope->to) ? 0 : ip_is_v4(envelope->to) ? 32 : 128;

    begin(writer, RTM_NEWROUTE,
          &(struct route_message){.family = family_of(envelope->from),
                                  .destination_bits = bits,
                                  .table = RT_TABLE_MAIN,
                                  .origin = RTPROT_BOOT,
                                  .type = envelope->is_local ? RTN_LOCAL : RTN_UNICAST},
          sizeof(struct route_message));
    if (bits)
        add_ip(writer, RTA_DST, envelope->to);
    add_number(writer, RTA_OIF, index);
    add_ip(writer, RTA_PREFSRC, envelope->from);
}

static void dump_family(struct writer *writer, const struct interfaces *all, int type, int family)
{
    for (const struct interface *each = all->each; each < all->each + all->count; each++) {
        for (int i = 0; i < each->address_count; i++) {
            const struct interface_address *address = &each->addresses[i];

            if (family_of(address->ip) != family)
                continue;
            if (type == RTM_GETADDR) {
                add_address(writer, each, address);
            } else if (!(each->flags & IFF_LOOPBACK)) {
                add_route(writer, &(struct envelope){.from = address->ip}, each->index);
                break;
            }
        }
    }
}

static int dump(struct writer *writer, int type, int family)
{
    const struct interfaces all = linux_interfaces();

    if (type == RTM_GETLINK) {
        for (int i = 0; i < all.count; i++)
            add_link(writer, &all.each[i]);
    } else if (type == RTM_GETADDR || type == RTM_GETROUTE) {
        if (family != AF_INET6)
            dump_family(writer, &all, type, AF_INET);
        if (family != AF_INET)
            dump_family(writer, &all, type, AF_INET6);
    } else if (type != RTM_GETNEIGH) {
        return -EOPNOTSUPP;
    }
    return 0;
}

/* Copies what fits of it, and returns its length or -1. */
static long find_attribute(const struct netlink_header *request, size_t body_bytes,
                           enum attribute_type type, void *to, size_t room)
{
    for (size_t at = sizeof *request + body_bytes;
         at + sizeof(struct attribute) <= request->length;) {
        const struct attribute *each = (const void *)((const uint8_t *)request + at);

        if (each->length < sizeof *each || each->length > request->length - at)
            break;
        if (each->type == type) {
            memcpy(to, each + 1, MIN(each->length - sizeof *each, room));
            return (long)(each->length - sizeof *each);
        }
        at += netlink_padded(each->length);
    }
    return -1;
}

static int get_link(struct writer *writer, const struct netlink_header *request)
{
    const struct link_message *body = (const void *)(request + 1);
    const struct interfaces all = linux_interfaces();
    char name[IFNAMSIZ] = "";

    if (request->length < sizeof *request + sizeof *body ||
        (body->index <= 0 &&
         find_attribute(request, sizeof *body, IFLA_IFNAME, name, sizeof name) < 0))
        return -EINVAL;
    const struct interface *interface =
        linux_find_interface(&all, body->index > 0 ? NULL : name, body->index);

    if (interface)
        add_link(writer, interface);
    return interface ? 0 : -ENODEV;
}

static int get_route(struct writer *writer, const struct netlink_header *request)
{
    const struct route_message *body = (const void *)(request + 1);
    const struct interfaces all = linux_interfaces();
    struct envelope envelope = {0};

    if (request->length < sizeof *request + sizeof *body)
        return -EINVAL;
    if (body->family != AF_INET && body->family != AF_INET6)
        return -EOPNOTSUPP;
    find_attribute(request, sizeof *body, RTA_DST, &envelope.to, sizeof envelope.to);
    if (body->family == AF_INET)
        envelope.to = ip_from_v4((uint32_t)envelope.to.first);
    const long status = posix_host_route(&envelope);

    if (status == 0)
        add_route(writer, &envelope, all.each[envelope.is_local ? 0 : all.count - 1].index);
    return (int)status;
}

static void acknowledge(struct writer *writer, const struct netlink_header *request, int status)
{
    const size_t room = NETLINK_ANSWER_BYTES - sizeof *request - sizeof status;
    const bool is_capped = status == 0 || request->length > room;

    writer->model.flags = is_capped ? NLM_F_CAPPED : 0;
    begin(writer, NLMSG_ERROR, &status, sizeof status);
    add(writer, request, is_capped ? sizeof *request : request->length);
}

void netlink_answer(const struct netlink_header *request, uint32_t port,
                    struct netlink_answer *content, struct netlink_answer *ending)
{
    struct writer writer = {content,
                            .model = {.length = 0, .sequence = request->sequence, .port = port}};
    const bool asks = request->flags & NLM_F_REQUEST && request->type >= RTM_NEWLINK &&
                      request->length > sizeof *request;
    const bool gets = request->type % RTM_ACTIONS == RTM_GET;
    const bool dumps = asks && gets && request->flags & NLM_F_DUMP;

    writer.model.flags = dumps ? NLM_F_MULTI : 0;
    const int status = !asks   ? 0
                       : !gets ? -EPERM
                       : dumps ? dump(&writer, request->type, *(const uint8_t *)(request + 1))
                       : request->type == RTM_GETLINK  ? get_link(&writer, request)
                       : request->type == RTM_GETROUTE ? get_route(&writer, request)
                                                       : -EOPNOTSUPP;

    writer.answer = ending;
    if (status == 0 && dumps)
        begin(&writer, NLMSG_DONE, &status, sizeof status);
    else if (status < 0 || request->flags & NLM_F_ACK)
        acknowledge(&writer, request, status);
}
