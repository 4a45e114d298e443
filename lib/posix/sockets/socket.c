/* A socket as a description, and the calls that make, name and connect one. */
#include "socket.h"

#include "common.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/extensions.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"

enum {
    TYPE_BITS = 0xf,
    TYPES = 11,
    DOMAINS = 46,
    MAX_BACKLOG = 65535,
    DEFAULT_BUFFER = 212992,
};

POSIX_FALLBACK long posix_create_other_socket(int domain, int type, int protocol,
                                              struct socket **created)
{
    (void)domain, (void)type, (void)protocol, (void)created;
    return -EAFNOSUPPORT;
}

POSIX_FALLBACK long posix_control_any_socket(struct socket *socket, unsigned request, void *callers)
{
    (void)socket, (void)request, (void)callers;
    return -ENOTTY;
}

static long read_socket(struct description *self, struct transfer *into, int64_t *position)
{
    (void)position;
    return into->left ? posix_receive(socket_of(self), &(struct message){.data = *into}) : 0;
}

static long write_socket(struct description *self, struct transfer *from, int64_t *position)
{
    (void)position;
    return posix_send(socket_of(self), &(struct message){.data = *from});
}

static uint32_t poll_socket(struct description *self)
{
    return socket_of(self)->kind->poll(socket_of(self));
}

static void describe_socket(struct description *self, struct stat *status)
{
    posix_describe_nameless(status, S_IFSOCK | 0777, socket_of(self)->identity);
}

static long control_socket(struct description *self, unsigned request, void *callers)
{
    const long status = socket_of(self)->kind->ioctl(socket_of(self), request, callers);

    return status == -ENOTTY ? posix_control_any_socket(socket_of(self), request, callers) : status;
}

static void linger(struct description *self)
{
    struct socket *socket = socket_of(self);

    if (self->descriptors || !socket->options.lingers || !socket->kind->is_sending)
        return;
    uint64_t deadline =
        posix_deadline_after((uint64_t)(unsigned)socket->options.linger_seconds * POSIX_SECOND);

    while (socket->kind->is_sending(socket) && posix_await(self, POLLOUT, deadline) == 0)
        continue;
}

static void release_socket(struct description *self)
{
    socket_of(self)->kind->release(socket_of(self));
}

const struct description_kind posix_socket_description = {
    .read = read_socket,
    .write = write_socket,
    .poll = poll_socket,
    .describe = describe_socket,
    .ioctl = control_socket,
    .closed = linger,
    .release = release_socket,
};

void posix_init_socket(struct socket *socket, const struct socket_kind *kind, int domain, int type,
                       int protocol)
{
    *socket = (struct socket){
        .description = posix_description(&posix_socket_description, O_RDWR),
        .kind = kind,
        .domain = domain,
        .type = type,
        .protocol = protocol,
        .identity = posix_new_identity(),
        .options = {.receive_timeout = POSIX_FOREVER,
                    .send_timeout = POSIX_FOREVER,
                    .receive_buffer = DEFAULT_BUFFER,
                    .send_buffer = DEFAULT_BUFFER,
                    .receive_low_water = 1},
    };
}

long posix_check_socket_type(int domain, int type_and_flags)
{
    if (type_and_flags & ~(TYPE_BITS | SOCK_CLOEXEC | SOCK_NONBLOCK))
        return -EINVAL;
    if (domain < 0 || domain >= DOMAINS)
        return -EAFNOSUPPORT;
    return (type_and_flags & TYPE_BITS) < TYPES ? type_and_flags & TYPE_BITS : -EINVAL;
}

long posix_await_socket(struct socket *socket, uint32_t events, struct patience *patience)
{
    if (patience->has_begun)
        return posix_await(&socket->description, events, patience->deadline);
    uint64_t timeout =
        events & POLLIN ? socket->options.receive_timeout : socket->options.send_timeout;

    patience->has_begun = true;
    socket->has_lacked_room |= events == POLLOUT;
    if (!(patience->flags & MSG_DONTWAIT) && !(socket->description.flags & O_NONBLOCK))
        patience->deadline = posix_deadline_after(timeout);
    if (patience->deadline != 0)
        return posix_await(&socket->description, events, patience->deadline);
    if (socket->domain == AF_UNIX || !posix_outside)
        return -EAGAIN;
    posix_look_outside();
    return 0;
}

long posix_read_address(struct address *address, const void *callers, int length)
{
    if (length < 0 || (size_t)length > sizeof address->storage)
        return -EINVAL;
    *address = (struct address){.length = length, .storage = {0}};
    return posix_copy_in(&address->storage, callers, length);
}

long posix_write_address(const struct address *address, void *callers, int *callers_length)
{
    int room;

    if (posix_copy_in(&room, callers_length, sizeof room) < 0)
        return -EFAULT;
    if (room < 0)
        return -EINVAL;
    size_t bytes = (unsigned)room < address->length ? (unsigned)room : address->length;

    if (posix_copy_out(callers, &address->storage, bytes) < 0)
        return -EFAULT;
    return posix_copy_out(callers_length, &address->length, sizeof address->length);
}

static long make_socket(int domain, int flags, int protocol)
{
    long type = posix_check_socket_type(domain, flags), status;
    struct socket *socket = NULL;

    if (type < 0)
        return type;
    if (domain == AF_UNIX)
        status = posix_unix_create((int)type, protocol, &socket);
    else if (domain == AF_INET || domain == AF_INET6)
        status = posix_inet_create(domain, (int)type, protocol, &socket);
    else
        status = posix_create_other_socket(domain, (int)type, protocol, &socket);
    if (status < 0)
        return status;
    socket->description.flags |= flags & SOCK_NONBLOCK;
    return posix_install(&socket->description, flags);
}

static long bind_to(struct socket *socket, const void *callers, int length)
{
    struct address address;
    long status = posix_read_address(&address, callers, length);

    return status < 0 ? status : socket->kind->bind(socket, &address);
}

static long listen_on(struct socket *socket, unsigned backlog)
{
    if (!socket->kind->listen)
        return -EOPNOTSUPP;
    return socket->kind->listen(socket, backlog < MAX_BACKLOG ? (int)backlog : MAX_BACKLOG);
}

static long connect_to(struct socket *socket, const void *callers, int length)
{
    struct address address;
    struct patience patience = {0};
    long status = posix_read_address(&address, callers, length);

    if (status < 0)
        return status;
    long first = status = socket->kind->connect(socket, &address);

    if (socket->description.flags & O_NONBLOCK && status != -EALREADY)
        return status;
    if (status == -EINPROGRESS) /* on loopback it may be done already */
        status = socket->kind->connect(socket, &address);
    while (status == -EINPROGRESS || status == -EALREADY || status == -EAGAIN) {
        long waited = posix_await_socket(socket, POLLOUT, &patience);

        if (waited < 0)
            return waited == -EAGAIN ? first : waited;
        status = socket->kind->connect(socket, &address);
    }
    return status;
}

static long tell_name(struct socket *socket, bool of_peer, void *callers, int *callers_length)
{
    struct address address = {.storage = {0}};
    long status = socket->kind->name(socket, of_peer, &address);

    return status < 0 ? status : posix_write_address(&address, callers, callers_length);
}

static long await_connection(struct socket *listener, struct socket **accepted)
{
    struct patience patience = {0};
    long status = listener->kind->accept ? listener->kind->accept(listener, accepted) : -EOPNOTSUPP;

    while (status == -EAGAIN && (status = posix_await_socket(listener, POLLIN, &patience)) == 0)
        status = listener->kind->accept(listener, accepted);
    return status;
}

/* A peer that has left already may have no name any more. */
static long tell_peer(struct socket *accepted, void *callers, int *callers_length)
{
    long status = tell_name(accepted, true, callers, callers_length);

    return status == -ENOTCONN ? -ECONNABORTED : status;
}

static long accept_on(struct socket *listener, void *callers, int *callers_length, int flags)
{
    if (flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK))
        return -EINVAL;
    struct socket *accepted = NULL;
    long descriptor = posix_reserve_descriptor(0);

    if (descriptor < 0)
        return descriptor;
    long status = await_connection(listener, &accepted);

    if (status >= 0 && callers && (status = tell_peer(accepted, callers, callers_length)) < 0)
        posix_put(&accepted->description);
    if (status < 0) {
        posix_abandon_descriptor((int)descriptor);
        return status;
    }
    accepted->description.flags = O_RDWR | (flags & SOCK_NONBLOCK);
    return posix_fill_descriptor((int)descriptor, &accepted->description, flags);
}

static long shut_down(struct socket *socket, unsigned how)
{
    return how > SHUT_RDWR ? -EINVAL : socket->kind->shutdown(socket, (int)how);
}

POSIX_CALL(socket, make_socket((int)a, (int)b, (int)c));
POSIX_CALL(bind, ON_SOCKET(bind_to(socket, (void *)b, (int)c)));
POSIX_CALL(listen, ON_SOCKET(listen_on(socket, b)));
POSIX_CALL(connect, ON_SOCKET(connect_to(socket, (void *)b, (int)c)));
POSIX_CALL(accept, ON_SOCKET(accept_on(socket, (void *)b, (int *)c, 0)));
POSIX_CALL(accept4, ON_SOCKET(accept_on(socket, (void *)b, (int *)c, (int)d)));
POSIX_CALL(getsockname, ON_SOCKET(tell_name(socket, false, (void *)b, (int *)c)));
POSIX_CALL(getpeername, ON_SOCKET(tell_name(socket, true, (void *)b, (int *)c)));
POSIX_CALL(shutdown, ON_SOCKET(shut_down(socket, b)));
