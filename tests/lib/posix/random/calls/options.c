/* Socket options. */
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/time.h>

#include "addresses.h"
#include "steps.h"

static const struct option {
    int level, name;
    unsigned settable, readable; /* on which kinds */
} OPTIONS[] = {
    {SOL_SOCKET, SO_TYPE, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_DOMAIN, 0, SOCKETS},
    {SOL_SOCKET, SO_PROTOCOL, 0, SOCKETS},
    {SOL_SOCKET, SO_ACCEPTCONN, 0, SOCKETS},
    {SOL_SOCKET, SO_ERROR, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_REUSEADDR, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_KEEPALIVE, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_BROADCAST, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_OOBINLINE, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_TIMESTAMP, UDP_SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_RCVLOWAT, 0, SOCKETS},
    {SOL_SOCKET, SO_SNDLOWAT, SOCKETS, SOCKETS},
    {SOL_SOCKET, SO_DEBUG, SOCKETS, SOCKETS},
    /* Since Linux 6.16, other sockets refuse it. */
    {SOL_SOCKET, SO_PASSCRED, UNIX_SOCKETS, UNIX_SOCKETS},
    {SOL_SOCKET, 999, SOCKETS, SOCKETS},
    {IPPROTO_TCP, TCP_NODELAY, UNIX_SOCKETS | UDP_SOCKETS, SOCKETS},
    {IPPROTO_TCP, TCP_KEEPIDLE, TCP_SOCKETS, TCP_SOCKETS},
    {IPPROTO_TCP, TCP_KEEPINTVL, TCP_SOCKETS, TCP_SOCKETS},
    {IPPROTO_TCP, TCP_KEEPCNT, TCP_SOCKETS, TCP_SOCKETS},
    {IPPROTO_TCP, 999, TCP_SOCKETS, TCP_SOCKETS},
    {IPPROTO_IP, IP_TTL, SOCKETS, SOCKETS},
    {IPPROTO_IP, IP_TOS, INET_SOCKETS, INET_SOCKETS},
    {IPPROTO_IP, IP_PKTINFO, UDP_SOCKETS, INET_SOCKETS},
    {IPPROTO_IP, IP_RECVTTL, UDP_SOCKETS, INET_SOCKETS},
    {IPPROTO_IP, IP_RECVTOS, UDP_SOCKETS, INET_SOCKETS},
    {IPPROTO_IP, 199, INET_SOCKETS, INET_SOCKETS},
    {IPPROTO_IPV6, IPV6_V6ONLY, INET_SOCKETS, INET_SOCKETS},
    {IPPROTO_IPV6, IPV6_UNICAST_HOPS, INET_SOCKETS, INET_SOCKETS},
    {IPPROTO_IPV6, IPV6_RECVPKTINFO, UDP_SOCKETS, INET_SOCKETS},
    {IPPROTO_IPV6, IPV6_RECVHOPLIMIT, UDP_SOCKETS, INET_SOCKETS},
};

static void read_option(int socket, int level, int name, int length)
{
    if (CALL(getsockopt, socket, level, name, room, &length) != 0)
        return;
    note("length", length);
    note_bytes("value", room, length);
}

/* Linux's versions differ on when a datagram socket gets its name, and on what was sent before. */
static bool may_pass_credentials(int socket)
{
    int unread = 0, name_length = 0;

    QUIETLY(ioctl, socket, FIONREAD, &unread);
    QUIETLY(getsockname, socket, room, &name_length);
    return socket_option(socket, SO_TYPE) == SOCK_DGRAM ? name_length > 2 : unread == 0;
}

static void use_number(void)
{
    int socket = some(SOCKETS), value = PICK(0, 1, 1, 1, 64, 100, 256, 40000, -1, -2);
    const struct option *option;

    do
        option = &OPTIONS[below(COUNT_OF(OPTIONS))];
    while (kind_of(socket) & SOCKETS & ~option->readable);
    /* A keep-alive probe after a second would make the trace depend on time. */
    if (option->level == IPPROTO_TCP && value == 1)
        value = 60;
    if (option->level == SOL_SOCKET && option->name == SO_PASSCRED && !may_pass_credentials(socket))
        return;
    /* Linux notes a datagram's interface only if that is wanted when it arrives. */
    if (option->name == (option->level == IPPROTO_IP ? IP_PKTINFO : IPV6_RECVPKTINFO) &&
        QUIETLY(poll, (&(struct pollfd){socket, POLLIN, 0}), 1, 0) != 0)
        return;
    if (kind_of(socket) & option->settable && !one_in(4)) {
        note("value", value);
        CALL(setsockopt, socket, option->level, option->name, &value, RARELY(PICK(-1, 2), 4));
    }
    read_option(socket, option->level, option->name, RARELY(PICK(2, 8), 4));
}

static void use_sizes(void)
{
    int socket = only(SOCKETS), name = PICK(SO_RCVBUF, SO_SNDBUF, SO_PRIORITY, SO_RCVLOWAT);
    int value = name == SO_PRIORITY ? PICK(0, 6, 7) : name == SO_RCVLOWAT ? PICK(0, 1, 9) : 100000;

    if (name == SO_RCVLOWAT && kind_of(socket) != TCP_SOCKETS)
        return;
    note("value", value);
    if (CALL(setsockopt, socket, SOL_SOCKET, name, &value, sizeof value) == 0)
        read_option(socket, SOL_SOCKET, name, sizeof value);
}

static void take_error(void)
{
    read_option(some(SOCKETS), SOL_SOCKET, SO_ERROR, sizeof(int));
}

/* With no time to linger, closing resets the connection. */
static void set_linger(void)
{
    int socket = some(SOCKETS);
    struct linger linger = {!one_in(4), 0};

    CALL(setsockopt, socket, SOL_SOCKET, SO_LINGER, &linger, RARELY(4, sizeof linger));
    read_option(socket, SOL_SOCKET, SO_LINGER, sizeof linger);
}

/* Linux rounds a timeout to its ticks, so these are whole seconds. */
static void set_timeout(void)
{
    int socket = some(SOCKETS), name = PICK(SO_RCVTIMEO, SO_SNDTIMEO);
    struct timeval timeout = {PICK(0, 30, 1000), RARELY(PICK(-1, 1000000), 0)};

    CALL(setsockopt, socket, SOL_SOCKET, name, &timeout, RARELY(8, sizeof timeout));
    read_option(socket, SOL_SOCKET, name, sizeof timeout);
}

static void ask_credentials(void)
{
    struct ucred peer;

    if (CALL(getsockopt, only(UNIX_SOCKETS), SOL_SOCKET, SO_PEERCRED, &peer, &(int){sizeof peer}) !=
        0)
        return;
    note("has process", peer.pid != 0);
    note("user", peer.uid);
    note("group", peer.gid);
}

const struct action option_steps[] = {
    {use_number, 8},
    {use_sizes, 1},
    {take_error, 2},
    {set_linger, 2},
    {set_timeout, 1},
    {ask_credentials, 1},
    {0},
};
