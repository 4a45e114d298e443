/* Netlink's sockets. They talk only to the library OS, which answers before a send returns. */
#include "netlink.h"

#include <string.h>
#include <sys/param.h>

#include "lib/linux/calls.h"
#include "lib/linux/interfaces.h"
#include "lib/posix/core/extensions.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/sockets/common.h"

enum {
    NETLINK_ROUTE = 0,
    NETLINK_ADD_MEMBERSHIP = 1,
    NETLINK_DROP_MEMBERSHIP = 2,
    FIRST_SPARE_PORT = -4096,
    DATAGRAM_MARGIN = 32,
};

struct netlink_address {
    sa_family_t family, padding;
    uint32_t port, groups;
};

struct netlink_socket {
    struct socket socket;
    struct list_node in_bound;
    uint32_t port, groups;
    struct netlink_answer *first, *last;
    size_t charged;
};

static struct list bound;

static struct netlink_socket *netlink_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct netlink_socket, socket);
}

static bool is_taken(uint32_t port)
{
    for (struct list_node *each = bound.first; each; each = each->next)
        if (CONTAINER_OF(each, struct netlink_socket, in_bound)->port == port)
            return true;
    return false;
}

/* With 0 it gets the process's id, if that is free. */
static void take_port(struct netlink_socket *self, uint32_t port)
{
    static uint32_t spares_given;

    if (self->port)
        return;
    for (port = port ? port : (uint32_t)posix_current()->id; !port || is_taken(port);)
        port = FIRST_SPARE_PORT - spares_given++;
    self->port = port;
    list_append(&bound, &self->in_bound);
}

static long read_address(const struct address *address, struct netlink_address *read)
{
    memcpy(read, &address->storage, sizeof *read);
    return address->length < sizeof *read || read->family != AF_NETLINK ? -EINVAL : 0;
}

static void write_address(struct address *address, uint32_t port, uint32_t groups)
{
    address->length = sizeof(struct netlink_address);
    memcpy(&address->storage, &(struct netlink_address){AF_NETLINK, 0, port, groups},
           address->length);
}

static long bind_netlink(struct socket *socket, const struct address *address)
{
    struct netlink_socket *self = netlink_of(socket);
    struct netlink_address own;

    if (read_address(address, &own) < 0 || (self->port && own.port != self->port))
        return -EINVAL;
    if (!self->port && is_taken(own.port))
        return -EADDRINUSE;
    take_port(self, own.port);
    self->groups = own.groups;
    return 0;
}

static long check_destination(const struct address *address)
{
    struct netlink_address peer;

    return read_address(address, &peer) < 0 ? -EINVAL : peer.port || peer.groups ? -EPERM : 0;
}

static long connect_netlink(struct socket *socket, const struct address *address)
{
    if (address->length >= sizeof(sa_family_t) && address->any.sa_family == AF_UNSPEC)
        return 0;
    const long status = check_destination(address);

    if (status == 0)
        take_port(netlink_of(socket), 0);
    return status;
}

static void enqueue(struct netlink_socket *self, struct netlink_answer *answer)
{
    if (!answer || !answer->length) {
        posix_free(answer);
        return;
    }
    *(self->first ? &self->last->next : &self->first) = answer;
    self->last = answer;
    self->charged += sizeof *answer;
}

static void serve(struct netlink_socket *self, const struct netlink_header *request)
{
    const bool has_room = self->charged <= (size_t)self->socket.options.receive_buffer;
    struct netlink_answer *content = has_room ? posix_allocate(sizeof *content) : NULL;
    struct netlink_answer *ending = content ? posix_allocate(sizeof *ending) : NULL;

    if (ending)
        netlink_answer(request, self->port, content, ending);
    else
        self->socket.error = ENOBUFS;
    enqueue(self, content);
    enqueue(self, ending);
}

bool linux_is_netlink(struct description *description)
{
    return description->kind == &posix_socket_description &&
           CONTAINER_OF(description, struct socket, description)->domain == AF_NETLINK;
}

void linux_tell_netlink(struct description *socket, const void *bytes, size_t length)
{
    struct netlink_socket *self = CONTAINER_OF(socket, struct netlink_socket, socket.description);
    struct netlink_answer *answer = posix_allocate(sizeof *answer);

    if (answer)
        memcpy(answer->bytes, bytes, answer->length = length);
    else
        self->socket.error = ENOBUFS;
    enqueue(self, answer);
    posix_notify(socket, answer ? POLLIN : POLLERR);
}

static uint32_t poll_netlink(struct socket *socket)
{
    return POLLOUT | POLLWRBAND | (netlink_of(socket)->first ? POLLIN : 0) |
           (socket->error ? POLLERR : 0);
}

static long send_netlink(struct socket *socket, struct message *message)
{
    const size_t bytes = message->data.left;
    long status = message->peer && message->peer->length ? check_destination(message->peer) : 0;

    if (message->flags & MSG_OOB)
        return -EOPNOTSUPP;
    if (status < 0 || bytes == 0)
        return status < 0 ? status : -ENODATA;
    if (bytes > (size_t)socket->options.send_buffer - DATAGRAM_MARGIN)
        return -EMSGSIZE;
    uint8_t *requests = posix_allocate(bytes);

    take_port(netlink_of(socket), 0);
    status = requests ? posix_take(&message->data, requests, bytes) : -ENOBUFS;
    for (size_t at = 0; status == 0 && at + sizeof(struct netlink_header) <= bytes;) {
        const struct netlink_header *request = (const void *)(requests + at);

        if (request->length < sizeof *request || request->length > bytes - at)
            break;
        serve(netlink_of(socket), request);
        at += netlink_padded(request->length);
    }
    posix_free(requests);
    posix_notify(&socket->description, poll_netlink(socket));
    return status < 0 ? status : (long)bytes;
}

static void drop_first(struct netlink_socket *self)
{
    struct netlink_answer *answer = self->first;

    self->first = answer->next;
    self->charged -= sizeof *answer;
    posix_free(answer);
}

static long receive_netlink(struct socket *socket, struct message *message)
{
    const struct netlink_answer *answer = netlink_of(socket)->first;

    if (message->flags & MSG_OOB)
        return -EOPNOTSUPP;
    if (socket->error)
        return posix_take_error(socket);
    if (!answer)
        return -EAGAIN;
    const size_t length = answer->length, given = MIN(length, message->data.left);
    const long status = posix_give(&message->data, answer->bytes, given);

    if (given < length)
        message->result_flags |= MSG_TRUNC;
    if (message->peer)
        write_address(message->peer, 0, 0);
    if (socket->options.passes_credentials)
        posix_give_control(message, SOL_SOCKET, SCM_CREDENTIALS, &(struct ucred){0},
                           sizeof(struct ucred));
    if (!(message->flags & MSG_PEEK))
        drop_first(netlink_of(socket));
    return status < 0 ? status : (long)(message->flags & MSG_TRUNC ? length : given);
}

static long shut_netlink(struct socket *socket, int how)
{
    (void)socket, (void)how;
    return -EOPNOTSUPP;
}

static long name_netlink(struct socket *socket, bool of_peer, struct address *address)
{
    const struct netlink_socket *self = netlink_of(socket);

    write_address(address, of_peer ? 0 : self->port, of_peer ? 0 : self->groups);
    return 0;
}

static long get_netlink_option(struct socket *socket, struct option *option)
{
    (void)socket, (void)option;
    return -ENOPROTOOPT;
}

/* A group hears of changes, and programs can make none. */
static long set_netlink_option(struct socket *socket, const struct option *option)
{
    const bool joins = option->name == NETLINK_ADD_MEMBERSHIP;
    uint32_t *groups = &netlink_of(socket)->groups;

    if (option->level != SOL_NETLINK || (!joins && option->name != NETLINK_DROP_MEMBERSHIP))
        return -ENOPROTOOPT;
    if (option->number <= 0)
        return -EINVAL;
    const uint32_t bit = option->number <= 32 ? 1U << (option->number - 1) : 0;

    *groups = joins ? *groups | bit : *groups & ~bit;
    return 0;
}

static long control_netlink(struct socket *socket, unsigned request, void *callers)
{
    (void)socket, (void)request, (void)callers;
    return -ENOTTY;
}

static void release_netlink(struct socket *socket)
{
    struct netlink_socket *self = netlink_of(socket);

    while (self->first)
        drop_first(self);
    list_remove(&self->in_bound);
    posix_free(self);
}

long posix_create_other_socket(int domain, int type, int protocol, struct socket **created)
{
    static const struct socket_kind kind = {
        .bind = bind_netlink,
        .connect = connect_netlink,
        .send = send_netlink,
        .receive = receive_netlink,
        .shutdown = shut_netlink,
        .name = name_netlink,
        .get_option = get_netlink_option,
        .set_option = set_netlink_option,
        .poll = poll_netlink,
        .ioctl = control_netlink,
        .release = release_netlink,
    };

    if (domain != AF_NETLINK)
        return -EAFNOSUPPORT;
    if (type != SOCK_RAW && type != SOCK_DGRAM)
        return -ESOCKTNOSUPPORT;
    if (protocol != NETLINK_ROUTE)
        return -EPROTONOSUPPORT;
    struct netlink_socket *self = posix_allocate(sizeof *self);

    if (!self)
        return -ENOBUFS;
    posix_init_socket(&self->socket, &kind, domain, type, protocol);
    *created = &self->socket;
    return 0;
}
