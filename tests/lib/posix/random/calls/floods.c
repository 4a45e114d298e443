/* Steps with sockets of their own, for what would make the rest of a trace uncertain. */
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>

#include "addresses.h"
#include "steps.h"

enum {
    PATIENCE_MILLISECONDS = 60000,
    MOST_BYTES = 16 << 20,
};

static bool connect_tcp(int ends[2])
{
    long family = PICK(AF_INET, AF_INET6), listener = CALL(socket, family, SOCK_STREAM);
    struct name name = loopback_name(family);

    CALL(bind, listener, &name.storage, name.length);
    CALL(listen, listener, 1);
    ends[0] = CALL(socket, family, SOCK_STREAM);
    QUIETLY(setsockopt, ends[0], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    bool is_up = QUIETLY(getsockname, listener, &name.storage, &name.length) == 0 &&
                 CALL(connect, ends[0], &name.storage, name.length) == 0;

    ends[1] = is_up ? CALL(accept, listener) : -1;
    CALL(close, listener);
    return ends[1] >= 0;
}

/* The same bytes, over and over. Returns how many it took. */
static long fill(int socket, const uint8_t *bytes, long period)
{
    long total = 0, sent = 0;

    while (sent >= 0 && total < MOST_BYTES) {
        total += sent;
        sent = QUIETLY(sendto, socket, bytes + total % period, period - total % period,
                       MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    note("filled until", sent);
    return total;
}

static bool drain(int socket, const uint8_t *bytes, long period, long total)
{
    for (long done = 0, got; done < total; done += got) {
        got = QUIETLY(recvfrom, socket, room, period - done % period);
        if (got <= 0 || memcmp(room, bytes + done % period, got) != 0)
            return false;
    }
    return true;
}

/* How much fits is free. All of it must arrive, and the writer must then get an edge. */
static void flood(void)
{
    int ends[2] = {-1, -1}, buffer = PICK(40000, 100000);
    const uint8_t *bytes = some_bytes();
    long period = PICK(PAGE + 1, 30000), set = CALL(epoll_create1, 0);
    struct epoll_event event = {EPOLLOUT | EPOLLET, {0}};

    if (topic_kinds == TCP_SOCKETS
            ? connect_tcp(ends)
            : CALL(socketpair, AF_UNIX, PICK(SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM), 0, ends) ==
                  0) {
        CALL(setsockopt, ends[0], SOL_SOCKET, SO_SNDBUF, &buffer, sizeof buffer);
        note("buffer", socket_option(ends[0], SO_SNDBUF));
        CALL(epoll_ctl, set, EPOLL_CTL_ADD, ends[0], &event);
        CALL(epoll_wait, set, &event, 1, 0);
        note("is whole", drain(ends[1], bytes, period, fill(ends[0], bytes, period)));
        CALL(epoll_wait, set, &event, 1, PATIENCE_MILLISECONDS);
        CALL(recvfrom, ends[1], room, 1, MSG_DONTWAIT);
    }
    CALL(close, ends[0]);
    CALL(close, ends[1]);
    CALL(close, set);
}

/* Which of two sockets on one port gets what arrives is free, so nothing does. */
static void share_port(void)
{
    long family = PICK(AF_INET, AF_INET6),
         type = topic_kinds == TCP_SOCKETS ? SOCK_STREAM : SOCK_DGRAM;
    long sockets[] = {CALL(socket, family, type), CALL(socket, family, type)};
    struct name name = loopback_name(family);

    for (int i = 0; i < 2; i++) {
        int option = PICK(SO_REUSEPORT, SO_REUSEPORT, SO_REUSEADDR, SO_KEEPALIVE);

        CALL(setsockopt, sockets[i], SOL_SOCKET, option, &(int){1}, sizeof(int));
        if (i == 0)
            name.v4.sin_port = spare_port();
        if (CALL(bind, sockets[i], &name.storage, name.length) == 0 && one_in(2))
            CALL(listen, sockets[i], 1);
    }
    CALL(close, sockets[0]);
    CALL(close, sockets[1]);
}

static void take_one(void)
{
    if (topic_kinds & (TCP_SOCKETS | UNIX_SOCKETS) && one_in(6))
        flood();
    else if (topic_kinds & INET_SOCKETS)
        share_port();
}

const struct action flood_steps[] = {{take_one, 2}, {0}};
