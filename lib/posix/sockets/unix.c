/* The life of a Unix socket: listening, connecting and closing. */
#include "unix.h"

#include <string.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/waits.h"

static const struct ucred NO_CREDENTIALS = {0, (uid_t)-1, (gid_t)-1};

static struct unix_socket *waiting_at(struct list_node *node)
{
    return CONTAINER_OF(node, struct unix_socket, at_listener);
}

long posix_unix_create(int type, int protocol, struct socket **created)
{
    if (protocol != 0 && protocol != AF_UNIX)
        return -EPROTONOSUPPORT;
    if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET && type != SOCK_RAW)
        return -ESOCKTNOSUPPORT;
    struct unix_socket *self = posix_allocate(sizeof *self);

    if (!self)
        return -ENOMEM;
    posix_init_socket(&self->socket, &posix_unix_kind, AF_UNIX,
                      type == SOCK_RAW ? SOCK_DGRAM : type, 0);
    self->holds = 1;
    self->peer_credentials = NO_CREDENTIALS;
    *created = &self->socket;
    return 0;
}

static void pair(struct unix_socket *one, struct unix_socket *other)
{
    posix_unix_change_peer(one, other);
    posix_unix_change_peer(other, one);
    one->peer_credentials = other->peer_credentials = own_credentials();
}

static void wake_connectors(struct unix_socket *listener)
{
    while (listener->connectors.first) {
        struct unix_socket *connector = waiting_at(listener->connectors.first);

        list_remove(&connector->at_listener);
        posix_notify(&connector->socket.description, POLLOUT);
    }
}

static long listen_unix(struct socket *socket, int backlog)
{
    struct unix_socket *self = unix_of(socket);

    if (socket->type == SOCK_DGRAM)
        return -EOPNOTSUPP;
    if (!self->name.length || self->peer)
        return -EINVAL;
    socket->is_listening = true;
    self->backlog = backlog;
    self->peer_credentials = own_credentials();
    wake_connectors(self);
    return 0;
}

static long accept_unix(struct socket *socket, struct socket **accepted)
{
    struct unix_socket *self = unix_of(socket);

    if (socket->type == SOCK_DGRAM)
        return -EOPNOTSUPP;
    if (!socket->is_listening)
        return -EINVAL;
    if (!self->arrivals.first)
        return self->shut & SHUT_RECEIVING && posix_patience(&socket->description) ? -EINVAL
                                                                                   : -EAGAIN;
    *accepted = &waiting_at(self->arrivals.first)->socket;
    list_remove(self->arrivals.first);
    self->arrival_count--;
    wake_connectors(self);
    return 0;
}

static long join_listener(struct unix_socket *self, struct unix_socket *listener)
{
    struct socket *arrival;

    if (!listener->socket.is_listening || listener->shut & SHUT_RECEIVING)
        return -ECONNREFUSED;
    if (listener->arrival_count > listener->backlog) {
        list_append(&listener->connectors, &self->at_listener);
        return -EAGAIN;
    }
    if (self->peer || self->socket.is_listening)
        return self->peer ? -EISCONN : -EINVAL;
    if (posix_unix_create(self->socket.type, 0, &arrival) < 0)
        return -ENOMEM;
    pair(self, unix_of(arrival));
    self->peer_credentials = listener->peer_credentials;
    unix_of(arrival)->name = listener->name;
    arrival->options.passes_credentials = listener->socket.options.passes_credentials;
    list_append(&listener->arrivals, &unix_of(arrival)->at_listener);
    listener->arrival_count++;
    posix_notify(&listener->socket.description, POLLIN);
    return 0;
}

static long connect_unix(struct socket *socket, const struct address *address)
{
    struct unix_socket *self = unix_of(socket), *other = NULL;
    bool lets_go = socket->type == SOCK_DGRAM && address->length >= sizeof(sa_family_t) &&
                   address->any.sa_family == AF_UNSPEC;
    long status = lets_go ? 0 : posix_unix_find(address, socket->type, &other);

    if (!lets_go && status != -EINVAL && posix_unix_name_if_credited(socket) < 0)
        return -ENOMEM;
    if (status < 0)
        return status;
    if (other && socket->type != SOCK_DGRAM)
        return join_listener(self, other);
    if (other && other->peer && other->peer != self)
        return -EPERM;
    posix_unix_change_peer(self, other);
    return 0;
}

static void shut(struct unix_socket *self, int directions)
{
    self->shut |= directions;
    posix_notify(&self->socket.description,
                 POLLIN | POLLOUT | POLLRDHUP | (self->shut == SHUT_BOTH ? POLLHUP : 0));
}

static long shut_unix(struct socket *socket, int how)
{
    static const uint8_t OWN[] = {SHUT_RECEIVING, SHUT_SENDING, SHUT_BOTH};
    static const uint8_t PEERS[] = {SHUT_SENDING, SHUT_RECEIVING, SHUT_BOTH};
    struct unix_socket *self = unix_of(socket);

    shut(self, OWN[how]);
    if (self->peer && !self->peer->is_released && socket->type != SOCK_DGRAM)
        shut(self->peer, PEERS[how]);
    wake_connectors(self);
    return 0;
}

static long name_unix(struct socket *socket, bool of_peer, struct address *address)
{
    const struct unix_socket *named = of_peer ? unix_of(socket)->peer : unix_of(socket);

    if (!named)
        return -ENOTCONN;
    posix_unix_tell_name(named, address);
    if (address->length == 0)
        *address = (struct address){sizeof(sa_family_t), .storage.ss_family = AF_UNIX};
    return 0;
}

static long get_unix_option(struct socket *socket, struct option *option)
{
    if (option->level != SOL_SOCKET)
        return -EOPNOTSUPP;
    if (option->name != SO_PEERCRED)
        return -ENOPROTOOPT;
    option->length = sizeof(struct ucred);
    memcpy(option->bytes, &unix_of(socket)->peer_credentials, option->length);
    return 0;
}

static long set_unix_option(struct socket *socket, const struct option *option)
{
    (void)socket;
    return option->level == SOL_SOCKET ? -ENOPROTOOPT : -EOPNOTSUPP;
}

static uint32_t poll_unix(struct socket *socket)
{
    const struct unix_socket *self = unix_of(socket);
    bool is_unconnected = socket->type != SOCK_DGRAM && !self->peer && !socket->is_listening;

    return (socket->error ? POLLERR : 0) |
           (self->shut == SHUT_BOTH || is_unconnected ? POLLHUP : 0) |
           (self->shut & SHUT_RECEIVING ? POLLIN | POLLRDHUP : 0) |
           (self->packets.first || self->arrivals.first ? POLLIN : 0) |
           (!socket->is_listening && posix_unix_has_room(self) ? POLLOUT | POLLWRBAND : 0);
}

/* The peer learns if it was not heard out. */
static void hang_up(struct unix_socket *self, bool is_abrupt)
{
    struct unix_socket *peer = self->peer;

    self->is_released = true;
    self->peer = NULL;
    list_remove(&self->at_listener);
    if (peer && !peer->is_released && self->socket.type != SOCK_DGRAM) {
        if (is_abrupt || self->packets.first)
            peer->socket.error = ECONNRESET;
        shut(peer, SHUT_BOTH);
    }
    posix_unix_let_go(peer);
    posix_unix_empty(self);
    posix_unix_let_go(self);
}

static void release_unix(struct socket *socket)
{
    struct unix_socket *self = unix_of(socket);

    list_remove(&self->in_names);
    wake_connectors(self);
    for (struct list_node *each = self->arrivals.first, *next; each; each = next) {
        next = each->next;
        hang_up(waiting_at(each), true);
    }
    hang_up(self, false);
    posix_collect_sockets();
}

const struct socket_kind posix_unix_kind = {
    .bind = posix_unix_bind,
    .listen = listen_unix,
    .accept = accept_unix,
    .connect = connect_unix,
    .send = posix_unix_send,
    .receive = posix_unix_receive,
    .shutdown = shut_unix,
    .name = name_unix,
    .get_option = get_unix_option,
    .set_option = set_unix_option,
    .poll = poll_unix,
    .ioctl = posix_unix_count,
    .release = release_unix,
};

static long make_pair(int domain, int flags, int protocol, int *callers)
{
    long type = posix_check_socket_type(domain, flags), status;
    struct socket *one, *other;

    if (type < 0)
        return type;
    if (domain != AF_UNIX)
        return domain == AF_INET || domain == AF_INET6 ? -EOPNOTSUPP : -EAFNOSUPPORT;
    if ((status = posix_unix_create((int)type, protocol, &one)) < 0)
        return status;
    if ((status = posix_unix_create((int)type, protocol, &other)) < 0) {
        posix_put(&one->description);
        return status;
    }
    pair(unix_of(one), unix_of(other));
    one->description.flags = other->description.flags = O_RDWR | (flags & SOCK_NONBLOCK);
    return posix_install_pair((struct description *[]){&one->description, &other->description},
                              flags, callers);
}

POSIX_CALL(socketpair, make_pair((int)a, (int)b, (int)c, (int *)d));
