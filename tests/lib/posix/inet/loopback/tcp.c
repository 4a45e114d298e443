#include "tests.h"

enum {
    STREAM_BYTES = 1 << 20,
    ENDED = POLLIN | POLLOUT | POLLRDHUP | POLLHUP,
};

static const char *here;
static int listener, client, server;
static char bytes[1 << 16];

static void connect_pair(void)
{
    client = open_for(here, SOCK_STREAM);
    CHECK(connect_to(client, here, port_of(listener)) == 0);
    CHECK((server = accept(listener, NULL, NULL)) >= 0);
}

static void close_pair(void)
{
    CHECK(close(client) == 0 && close(server) == 0);
}

static void unconnected(void)
{
    int fresh = open_for(here, SOCK_STREAM);

    CHECK(events_of(fresh, 0) == (POLLOUT | POLLHUP));
    CHECK_FAILS(recv(fresh, bytes, 1, 0), ENOTCONN);
    CHECK_FAILS(send(fresh, bytes, 1, MSG_NOSIGNAL), EPIPE);
    CHECK_FAILS(accept(fresh, NULL, NULL), EINVAL);
    CHECK_FAILS(shutdown(fresh, SHUT_RDWR), ENOTCONN);
    CHECK_FAILS(connect_to(listener, here, 1), EISCONN);
    CHECK(close(fresh) == 0);
}

static void connecting(void)
{
    int deaf = open_for(here, SOCK_STREAM);

    CHECK(bind_to(deaf, here, 0) == 0);
    client = open_for(here, SOCK_STREAM | SOCK_NONBLOCK);
    CHECK_FAILS(connect_to(client, here, port_of(deaf)), EINPROGRESS);
    CHECK(events_of(client, POLLOUT) == (ENDED | POLLERR));
    CHECK(get(client, SOL_SOCKET, SO_ERROR) == ECONNREFUSED);
    CHECK_FAILS(connect_to(client, here, port_of(deaf)), ECONNABORTED);

    CHECK_FAILS(connect_to(client, here, port_of(listener)), EINPROGRESS);
    CHECK(events_of(client, POLLOUT) == POLLOUT);
    CHECK(connect_to(client, here, port_of(listener)) == 0);
    CHECK_FAILS(connect_to(client, here, port_of(listener)), EISCONN);

    struct place peer = {.v6 = {0}, .length = sizeof peer.v6};
    CHECK((server = accept(listener, &peer.any, &peer.length)) >= 0);
    CHECK(is_at(peer, here, port_of(client)) && is_at(name_of(server), here, port_of(listener)));
    close_pair();
    CHECK(close(deaf) == 0);
}

static void backlog(void)
{
    int narrow = bound_at(here, SOCK_STREAM, 0), clients[3];

    CHECK(listen(narrow, 1) == 0);
    for (int i = 0; i < 3; i++) {
        clients[i] = open_for(here, SOCK_STREAM | SOCK_NONBLOCK);
        CHECK_FAILS(connect_to(clients[i], here, port_of(narrow)), EINPROGRESS);
        CHECK(i == 2 || events_of(clients[i], POLLOUT) == POLLOUT);
    }
    CHECK_FAILS(connect_to(clients[2], here, port_of(narrow)), EALREADY);
    CHECK((server = accept(narrow, NULL, NULL)) >= 0);
    CHECK(events_of(clients[2], POLLOUT) == POLLOUT);
    CHECK(close(narrow) == 0);
    CHECK_FAILS((events_of(clients[1], POLLIN), recv(clients[1], bytes, 1, 0)), ECONNRESET);
    CHECK(close(server) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(close(clients[i]) == 0);
}

static void peeking_and_skipping(void)
{
    connect_pair();
    CHECK(send(client, "abcdef", 6, 0) == 6);
    CHECK(recv(server, bytes, 4, MSG_PEEK) == 4 && count_of(server, FIONREAD) == 6);
    CHECK(recv(server, NULL, 2, MSG_TRUNC) == 2);
    set(server, SOL_SOCKET, SO_RCVLOWAT, 5);
    CHECK(events_of(server, 0) == POLLOUT);
    CHECK(recv(server, bytes, 9, MSG_DONTWAIT) == 4 && memcmp(bytes, "cdef", 4) == 0);
    close_pair();
}

static void half_close(void)
{
    connect_pair();
    CHECK(send(client, "ask", 3, 0) == 3 && shutdown(client, SHUT_WR) == 0);
    CHECK_FAILS(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);
    CHECK(events_of(server, POLLRDHUP) == (POLLIN | POLLOUT | POLLRDHUP));
    CHECK(recv(server, bytes, 9, MSG_WAITALL) == 3 && recv(server, bytes, 9, 0) == 0);
    CHECK(send(server, "reply", 5, 0) == 5 && shutdown(server, SHUT_WR) == 0);
    CHECK(events_of(client, POLLRDHUP) == ENDED);
    CHECK(recv(client, bytes, 9, MSG_WAITALL) == 5 && recv(client, bytes, 9, 0) == 0);
    close_pair();
}

static void resets(void)
{
    connect_pair();
    CHECK(send(client, "unread", 6, 0) == 6 && send(server, "kept", 4, 0) == 4);
    CHECK(events_of(server, POLLIN) && close(server) == 0);
    CHECK(events_of(client, POLLRDHUP) == (ENDED | POLLERR));
    CHECK(recv(client, bytes, 9, 0) == 4);
    CHECK_FAILS(recv(client, bytes, 9, 0), ECONNRESET);
    CHECK(recv(client, bytes, 9, 0) == 0 && close(client) == 0);

    connect_pair();
    CHECK(close(server) == 0 && recv(client, bytes, 9, 0) == 0 && send(client, "x", 1, 0) == 1);
    CHECK(events_of(client, POLLHUP) == (ENDED | POLLERR));
    CHECK_FAILS(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);
    CHECK(close(client) == 0);

    struct linger at_once = {1, 0};
    connect_pair();
    CHECK(setsockopt(server, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) == 0);
    CHECK(close(server) == 0);
    CHECK_FAILS(recv(client, bytes, 9, 0), ECONNRESET);
    CHECK(close(client) == 0);
}

static long fill(int descriptor)
{
    long total = 0;

    for (long sent; (sent = send(descriptor, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;)
        total += sent;
    CHECK(errno == EAGAIN);
    return total;
}

static void take(int descriptor, long total)
{
    for (long got; total > 0; total -= got)
        CHECK((got = recv(descriptor, bytes, sizeof bytes, 0)) > 0);
    CHECK(total == 0);
}

static uint32_t edge(int poller, int timeout)
{
    struct epoll_event event = {0};

    CHECK(epoll_wait(poller, &event, 1, timeout) >= 0);
    return event.events;
}

static void edges(void)
{
    struct epoll_event all = {.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET};
    int poller = epoll_create1(0);

    connect_pair();
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, server, &all) == 0);
    CHECK(edge(poller, -1) == EPOLLOUT && edge(poller, 0) == 0);
    for (int i = 0; i < 2; i++) {
        CHECK(send(client, "x", 1, 0) == 1);
        CHECK(edge(poller, -1) == (EPOLLIN | EPOLLOUT) && edge(poller, 0) == 0);
    }
    take(server, 2);
    CHECK(send(server, "x", 1, 0) == 1);
    take(client, 1);
    CHECK(edge(poller, 0) == 0);
    take(client, fill(server));
    CHECK(edge(poller, -1) == EPOLLOUT && edge(poller, 0) == 0);
    CHECK(shutdown(client, SHUT_WR) == 0);
    CHECK(edge(poller, -1) == (EPOLLIN | EPOLLOUT | EPOLLRDHUP) && edge(poller, 0) == 0);
    close_pair();
    CHECK(close(poller) == 0);
}

/* Both windows shut at once, and then a close with everything still to send. */
static void full_both_ways(void)
{
    connect_pair();
    long to_server = fill(client), to_client = fill(server);

    CHECK(count_of(client, TIOCOUTQ) > 0);
    take(client, to_client);
    CHECK(close(client) == 0);
    take(server, to_server);
    CHECK(recv(server, bytes, 1, 0) == 0 && close(server) == 0);
}

static void corking(void)
{
    connect_pair();
    set(client, IPPROTO_TCP, TCP_CORK, 1);
    CHECK(send(client, "head", 4, 0) == 4);
    set(client, IPPROTO_TCP, TCP_CORK, 0);
    take(server, 4);
    CHECK(send(client, "more", 4, MSG_MORE) == 4); /* it goes at last, even so */
    take(server, 4);
    close_pair();
}

static void *send_and_end(void *descriptor)
{
    send_stream((intptr_t)descriptor, STREAM_BYTES);
    CHECK(shutdown((intptr_t)descriptor, SHUT_WR) == 0);
    return NULL;
}

static void *receive_all(void *descriptor)
{
    CHECK(receive_stream((intptr_t)descriptor) == STREAM_BYTES);
    return NULL;
}

static void four_threads(void)
{
    connect_pair();
    set(client, SOL_SOCKET, SO_SNDBUF, 30000);
    pthread_t threads[] = {start(send_and_end, client), start(receive_all, server),
                           start(receive_all, client), start(send_and_end, server)};

    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    close_pair();
}

static void deferred_accept(void)
{
    int patient = bound_at(here, SOCK_STREAM, 0);

    set(patient, IPPROTO_TCP, TCP_DEFER_ACCEPT, 100);
    client = open_for(here, SOCK_STREAM);
    CHECK(connect_to(client, here, port_of(patient)) == 0 && events_of(patient, 0) == 0);
    CHECK(send(client, "x", 1, 0) == 1 && (server = accept(patient, NULL, NULL)) >= 0);
    CHECK(count_of(server, FIONREAD) == 1 && close(patient) == 0);
    close_pair();
}

static void inherited_options(void)
{
    int value = 0;

    set(listener, SOL_SOCKET, SO_KEEPALIVE, 1);
    set(listener, IPPROTO_TCP, TCP_NODELAY, 7);
    set(listener, IPPROTO_TCP, TCP_KEEPIDLE, 15);
    CHECK_FAILS(setsockopt(listener, IPPROTO_TCP, TCP_KEEPCNT, &value, sizeof value), EINVAL);
    connect_pair();
    CHECK(get(server, IPPROTO_TCP, TCP_NODELAY) == 1 &&
          get(server, IPPROTO_TCP, TCP_KEEPIDLE) == 15);
    CHECK(get(server, SOL_SOCKET, SO_KEEPALIVE) == 1 && get(client, IPPROTO_TCP, TCP_NODELAY) == 0);
    CHECK((get(client, IPPROTO_TCP, TCP_INFO) & 0xff) == TCP_ESTABLISHED);
    close_pair();
}

void test_tcp(const char *address)
{
    here = address;
    listener = bound_at(here, SOCK_STREAM, 0);
    RUN(unconnected);
    RUN(connecting);
    if (strchr(here, '.')) /* it takes a second */
        RUN(backlog);
    RUN(peeking_and_skipping);
    RUN(half_close);
    RUN(resets);
    RUN(edges);
    RUN(full_both_ways);
    RUN(corking);
    RUN(four_threads);
    RUN(deferred_accept);
    RUN(inherited_options);
    CHECK(close(listener) == 0);
}
