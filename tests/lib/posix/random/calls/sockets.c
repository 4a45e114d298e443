/* Making, naming, connecting and shutting down sockets. */
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "addresses.h"
#include "steps.h"

enum {
    MOST_USED = 256,    /* more than a seed has */
    ROOMY_BACKLOG = 64, /* what TCP does beyond its backlog depends on timers */
};

static enum kind some_kind(void)
{
    for (;;) {
        enum kind kind = PICK(UNIX_SOCKETS, TCP_SOCKETS, UDP_SOCKETS);

        if (kind & topic_kinds)
            return kind;
    }
}

static long some_flags(void)
{
    return RARELY(0x100, MAYBE(2, SOCK_NONBLOCK) | MAYBE(2, SOCK_CLOEXEC));
}

/* Most of a seed's Unix sockets are of one type, so that they can meet. */
static long unix_type(void)
{
    static const int TYPES[] = {SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET};

    return RARELY(PICK(SOCK_RDM, SOCK_RAW, 12), TYPES[one_in(8) ? below(3) : seed % 3]);
}

static int new_socket(enum kind kind)
{
    if (kind == UNIX_SOCKETS)
        return adopt(CALL(socket, RARELY(99, AF_UNIX), unix_type() | some_flags(), RARELY(2, 0)),
                     kind);
    bool is_tcp = kind == TCP_SOCKETS;
    long family = (seed % 2 == 0) != one_in(5) ? AF_INET : AF_INET6;
    long protocol =
        RARELY(is_tcp ? IPPROTO_UDP : IPPROTO_TCP, MAYBE(2, is_tcp ? IPPROTO_TCP : IPPROTO_UDP));
    int socket = adopt(
        CALL(socket, family, (is_tcp ? SOCK_STREAM : SOCK_DGRAM) | some_flags(), protocol), kind);

    /* Otherwise, when bytes arrive would depend on the timer of delayed acknowledgements. */
    if (is_tcp)
        QUIETLY(setsockopt, socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (one_in(4))
        CALL(setsockopt, socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return socket;
}

static void make_socket(void)
{
    new_socket(some_kind());
}

static void make_pair(void)
{
    int pair[2];

    if (!(topic_kinds & UNIX_SOCKETS) ||
        CALL(socketpair, AF_UNIX, unix_type() | some_flags(), 0, pair) != 0)
        return;
    adopt(pair[0], UNIX_SOCKETS);
    adopt(pair[1], UNIX_SOCKETS);
}

/*
 * POSIX leaves open what a TCP socket is good for once its connection has failed or ended. So those
 * that have had one are not bound, connected or listened on, except while it lasts.
 */
static ino_t used[MOST_USED];
static unsigned used_count;

static ino_t identity_of(int socket)
{
    struct stat status = {0};

    QUIETLY(fstat, socket, &status);
    return status.st_ino;
}

static void mark_used(int socket)
{
    if (kind_of(socket) == TCP_SOCKETS)
        used[used_count++ % MOST_USED] = identity_of(socket);
}

static int unspent_socket(void)
{
    int socket = some(SOCKETS);

    if (kind_of(socket) != TCP_SOCKETS || QUIETLY(getpeername, socket, room, &(int){0}) == 0)
        return socket;
    ino_t identity = identity_of(socket);

    for (int i = 0; i < MOST_USED; i++)
        if (used[i] == identity)
            return -1;
    return socket;
}

static int old_or_new_socket(void)
{
    return one_in(3) ? unspent_socket() : new_socket(some_kind());
}

static void listen_on(int socket)
{
    CALL(listen, socket, kind_of(socket) == TCP_SOCKETS ? ROOMY_BACKLOG : PICK(0, 1, 5, -1));
}

static void listen_anywhere(void)
{
    listen_on(unspent_socket());
}

static void bind_socket(void)
{
    int socket = old_or_new_socket();
    struct name name = maybe_spoiled(socket, name_to_bind(socket));

    if (CALL(bind, socket, &name.storage, name.length) == 0 &&
        socket_option(socket, SO_TYPE) != SOCK_DGRAM && !one_in(4))
        listen_on(socket);
}

static void accept_one(void)
{
    int listener = some(SOCKETS);
    struct name name = blank_name();
    int room_before = name.length;
    void *wanted = one_in(3) ? NULL : &name.storage;

    for (int tries = 0; tries < 8 && socket_option(listener, SO_ACCEPTCONN) == 0; tries++)
        listener = only(SOCKETS);
    long flags = kind_of(listener) & SOCKETS ? some_flags() : 0;
    long accepted = flags ? CALL(accept4, listener, wanted, &name.length, flags)
                          : CALL(accept, listener, wanted, &name.length);

    if (accepted >= 0 && wanted)
        note_name(&name, room_before);
    mark_used(adopt(accepted, kind_of(listener)));
}

/* On Janus, a TCP socket cannot connect to itself. */
static long connect_to(int socket, struct name *name)
{
    struct name own = {sizeof own.storage, .storage = {0}};

    QUIETLY(getsockname, socket, &own.storage, &own.length);
    if (kind_of(socket) == TCP_SOCKETS && own.v4.sin_port == name->v4.sin_port)
        return 0;
    mark_used(socket);
    return CALL(connect, socket, &name->storage, name->length);
}

static void connect_socket(void)
{
    int socket = old_or_new_socket();
    bool blocks = kind_of(socket) == TCP_SOCKETS && adopted_in_step[socket] == step && one_in(2);
    struct name name = maybe_spoiled(socket, name_to_reach(socket));

    if (one_in(15)) {
        name.any.sa_family = AF_UNSPEC;
        note("family", AF_UNSPEC);
    }
    if (blocks)
        CALL(ioctl, socket, FIONBIO, &(int){0});
    /* The second call tells how the first has ended. */
    if (connect_to(socket, &name) == -EINPROGRESS && one_in(3))
        connect_to(socket, &name);
    if (blocks)
        QUIETLY(ioctl, socket, FIONBIO, &(int){1});
    if (socket_option(socket, SO_TYPE) != SOCK_DGRAM && one_in(2))
        accept_one();
}

static void ask_name(void)
{
    int socket = some(SOCKETS);
    struct name name = blank_name();
    int room_before = name.length;

    if ((one_in(2) ? CALL(getsockname, socket, &name.storage, &name.length)
                   : CALL(getpeername, socket, &name.storage, &name.length)) == 0)
        note_name(&name, room_before);
}

static void shut_down(void)
{
    int socket = some(SOCKETS);

    CALL(shutdown, socket, RARELY(3, PICK(SHUT_RD, SHUT_WR, SHUT_WR, SHUT_RDWR)));
    mark_used(socket);
}

/* One that is bound, and one that is connected to it. */
void make_sockets(void)
{
    enum kind kind = some_kind();
    int server = new_socket(kind), client = new_socket(kind);
    struct name name = name_to_bind(server);

    CALL(bind, server, &name.storage, name.length);
    if (socket_option(server, SO_TYPE) != SOCK_DGRAM)
        listen_on(server);
    name = name_of(client, server);
    connect_to(client, &name);
    if (socket_option(server, SO_TYPE) != SOCK_DGRAM)
        mark_used(adopt(CALL(accept, server), kind));
}

const struct action socket_steps[] = {
    {make_socket, 1},     {make_pair, 4}, {bind_socket, 7}, {listen_anywhere, 1}, {accept_one, 4},
    {connect_socket, 10}, {ask_name, 5},  {shut_down, 4},   {make_sockets, 2},    {0},
};
