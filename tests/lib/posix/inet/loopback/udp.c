#include "tests.h"

static const char *here;
static int one, other;
static char bytes[1 << 16];

static void boundaries(void)
{
    struct place from = {.v6 = {0}, .length = sizeof from.v6};

    CHECK_FAILS(send(one, "x", 1, 0), EDESTADDRREQ);
    CHECK(send_to(one, "first", 5, here, port_of(other)) == 5);
    CHECK(send_to(one, "", 0, here, port_of(other)) == 0);
    CHECK(recv(other, bytes, 2, MSG_PEEK | MSG_TRUNC) == 5 && count_of(other, FIONREAD) == 5);
    CHECK(recvfrom(other, bytes, 2, 0, &from.any, &from.length) == 2);
    CHECK(is_at(from, here, port_of(one)) && recv(other, bytes, 9, 0) == 0);
    CHECK_FAILS(recv(other, bytes, 9, MSG_DONTWAIT), EAGAIN);
}

static void largest(void)
{
    long most = strchr(here, '.') ? 65507 : 65527;

    CHECK_FAILS(send_to(one, bytes, most + 1, here, port_of(other)), EMSGSIZE);
    CHECK(send_to(one, bytes, most, here, port_of(other)) == most);
    CHECK(recv(other, bytes, sizeof bytes, 0) == most);
}

static void bounded_queue(void)
{
    int kept = 0;

    for (int i = 0; i < 1000; i++)
        CHECK(send_to(one, bytes, 1000, here, port_of(other)) == 1000);
    while (recv(other, bytes, sizeof bytes, MSG_DONTWAIT) == 1000)
        kept++;
    CHECK(kept > 50 && kept < 1000);
}

static void destination(void)
{
    bool is_v4 = strchr(here, '.');
    _Alignas(struct cmsghdr) char control[64];
    struct msghdr message = {.msg_control = control, .msg_controllen = sizeof control};
    struct place place = place_of(here, 0);

    set(other, is_v4 ? IPPROTO_IP : IPPROTO_IPV6, is_v4 ? IP_PKTINFO : IPV6_RECVPKTINFO, 1);
    CHECK(send_to(one, "x", 1, here, port_of(other)) == 1);
    CHECK(recvmsg(other, &message, 0) == 0 && message.msg_flags == MSG_TRUNC);

    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    CHECK(header && header->cmsg_type == (is_v4 ? IP_PKTINFO : IPV6_PKTINFO));
    CHECK(is_v4 ? memcmp(CMSG_DATA(header) + 8, &place.v4.sin_addr, 4) == 0
                : memcmp(CMSG_DATA(header), &place.v6.sin6_addr, 16) == 0);
}

static void connected(void)
{
    int stranger = open_for(here, SOCK_DGRAM);

    CHECK(connect_to(one, here, port_of(other)) == 0 && is_at(name_of(one), here, port_of(one)));
    CHECK(send_to(stranger, "no", 2, here, port_of(one)) == 2);
    CHECK(send_to(other, "yes", 3, here, port_of(one)) == 3 && recv(one, bytes, 9, 0) == 3);
    CHECK(events_of(stranger, 0) == POLLOUT && close(stranger) == 0);
    CHECK(close(other) == 0 && send(one, "x", 1, 0) == 1);
    CHECK(events_of(one, POLLIN) == (POLLOUT | POLLERR));
    CHECK_FAILS(recv(one, bytes, 9, 0), ECONNREFUSED);
    CHECK(events_of(one, 0) == POLLOUT);
}

void test_udp(const char *address)
{
    here = address;
    one = open_for(here, SOCK_DGRAM);
    other = bound_at(here, SOCK_DGRAM, 0);
    RUN(boundaries);
    RUN(largest);
    RUN(bounded_queue);
    RUN(destination);
    RUN(connected);
    CHECK(close(one) == 0);
}
