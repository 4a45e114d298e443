#include "tests.h"

static const char here[] = "127.0.0.1";

static int with_option(int name)
{
    int descriptor = open_for(here, SOCK_STREAM);

    set(descriptor, SOL_SOCKET, name, 1);
    return descriptor;
}

static void reused_address(void)
{
    int listener = with_option(SO_REUSEADDR), next = with_option(SO_REUSEADDR);
    int client = open_for(here, SOCK_STREAM), plain = open_for(here, SOCK_STREAM);
    char byte;

    CHECK_FAILS(bind_to(plain, "192.0.2.1", 0), EADDRNOTAVAIL);
    CHECK(bind_to(listener, here, 0) == 0 && listen(listener, 1) == 0);
    CHECK_FAILS(bind_to(listener, here, 0), EINVAL);

    int port = port_of(listener);
    CHECK_FAILS(bind_to(next, here, port), EADDRINUSE);
    CHECK(connect_to(client, here, port) == 0 && close(accept(listener, NULL, NULL)) == 0);
    CHECK(recv(client, &byte, 1, 0) == 0 && close(client) == 0 && close(listener) == 0);
    CHECK_FAILS(bind_to(plain, here, port), EADDRINUSE);
    CHECK(bind_to(next, here, port) == 0 && listen(next, 1) == 0);
    CHECK(close(next) == 0 && close(plain) == 0);
}

static void reused_port(void)
{
    int listeners[] = {with_option(SO_REUSEPORT), with_option(SO_REUSEPORT)};

    CHECK(bind_to(listeners[0], here, 0) == 0);
    CHECK(bind_to(listeners[1], here, port_of(listeners[0])) == 0);
    CHECK(listen(listeners[0], 64) == 0 && listen(listeners[1], 64) == 0);
    for (int i = 0; i < 40; i++) {
        int client = open_for(here, SOCK_STREAM);

        CHECK(connect_to(client, here, port_of(listeners[0])) == 0 && close(client) == 0);
    }
    CHECK(events_of(listeners[0], 0) == POLLIN && events_of(listeners[1], 0) == POLLIN);
    CHECK(close(listeners[0]) == 0 && close(listeners[1]) == 0);
}

static void both_versions(void)
{
    int listener = bound_at("::ffff:127.0.0.1", SOCK_STREAM, 0),
        client = open_for(here, SOCK_STREAM);
    int only_v6 = open_for("::", SOCK_STREAM), dual = open_for("::", SOCK_STREAM), server;

    CHECK(connect_to(client, here, port_of(listener)) == 0);
    CHECK((server = accept(listener, NULL, NULL)) >= 0);
    CHECK(is_at(name_of(server), "::ffff:127.0.0.1", port_of(listener)));
    CHECK_FAILS(bind_to(dual, "::", port_of(listener)), EADDRINUSE);
    set(only_v6, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    CHECK(bind_to(only_v6, "::", port_of(listener)) == 0);
    CHECK_FAILS(connect_to(only_v6, "::ffff:127.0.0.1", port_of(listener)), ENETUNREACH);
    CHECK(connect_to(dual, "::ffff:127.0.0.1", port_of(listener)) == 0);
    CHECK(!(close(listener) | close(client) | close(server) | close(only_v6) | close(dual)));
}

void test_ports(void)
{
    RUN(reused_address);
    RUN(reused_port);
    RUN(both_versions);
}
