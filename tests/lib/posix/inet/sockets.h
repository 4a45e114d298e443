/* What the programs of this folder do with sockets again and again. */
#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

struct place {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t length;
};

static inline struct place place_of(const char *address, int port)
{
    struct place place = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)},
                          .length = sizeof place.v6};

    if (inet_pton(AF_INET6, address, &place.v6.sin6_addr) == 1)
        return place;
    place.v4.sin_family = AF_INET;
    place.length = sizeof place.v4;
    CHECK(inet_pton(AF_INET, address, &place.v4.sin_addr) == 1);
    return place;
}

static inline struct place name_of(int descriptor)
{
    struct place place = {.v6 = {0}, .length = sizeof place.v6};

    CHECK(getsockname(descriptor, &place.any, &place.length) == 0);
    return place;
}

static inline int port_of(int descriptor)
{
    return ntohs(name_of(descriptor).v4.sin_port);
}

static inline bool is_at(struct place place, const char *address, int port)
{
    struct place other = place_of(address, port);

    return place.length == other.length && memcmp(&place, &other, other.length) == 0;
}

static inline int open_for(const char *address, int type)
{
    int descriptor = socket(place_of(address, 0).any.sa_family, type, 0);

    CHECK(descriptor >= 0);
    return descriptor;
}

static inline int bind_to(int descriptor, const char *address, int port)
{
    struct place place = place_of(address, port);

    return bind(descriptor, &place.any, place.length);
}

static inline int connect_to(int descriptor, const char *address, int port)
{
    struct place place = place_of(address, port);

    return connect(descriptor, &place.any, place.length);
}

static inline long send_to(int descriptor, const void *bytes, size_t count, const char *address,
                           int port)
{
    struct place place = place_of(address, port);

    return sendto(descriptor, bytes, count, 0, &place.any, place.length);
}

static inline int bound_at(const char *address, int type, int port)
{
    int descriptor = open_for(address, type);

    CHECK(bind_to(descriptor, address, port) == 0);
    CHECK(type != SOCK_STREAM || listen(descriptor, 4096) == 0);
    return descriptor;
}

static inline void set(int descriptor, int level, int name, int value)
{
    CHECK(setsockopt(descriptor, level, name, &value, sizeof value) == 0);
}

static inline int get(int descriptor, int level, int name)
{
    int value = -1;
    socklen_t length = sizeof value;

    CHECK(getsockopt(descriptor, level, name, &value, &length) == 0);
    return value;
}

static inline int count_of(int descriptor, int request)
{
    int count = -1;

    CHECK(ioctl(descriptor, request, &count) == 0);
    return count;
}

/* Waits for one of the events, and returns all that hold then. With none it does not wait. */
static inline int events_of(int descriptor, int awaited)
{
    struct pollfd entry = {descriptor, (short)awaited, 0};

    CHECK(!awaited || poll(&entry, 1, -1) == 1);
    entry.events = POLLIN | POLLOUT | POLLRDHUP;
    CHECK(poll(&entry, 1, 0) >= 0);
    return entry.revents;
}

/* A stream's byte depends on all of its place, so none can go missing or astray unseen. */
static inline uint8_t byte_at(uint64_t place)
{
    return place * 0x9e3779b97f4a7c15 >> 56;
}

static inline void send_stream(int descriptor, uint64_t total)
{
    uint8_t bytes[20000];

    for (uint64_t done = 0; done < total;) {
        size_t count = MIN(total - done, 1 + (done * 7919 + 9000) % sizeof bytes);

        for (size_t i = 0; i < count; i++)
            bytes[i] = byte_at(done + i);
        CHECK(send(descriptor, bytes, count, MSG_NOSIGNAL) == (long)count);
        done += count;
    }
}

/* To its end. Returns its length. */
static inline uint64_t receive_stream(int descriptor)
{
    uint8_t bytes[20000];
    uint64_t done = 0;
    long count;

    while ((count = recv(descriptor, bytes, 1 + (done * 104729 + 9000) % sizeof bytes, 0)) > 0) {
        uint8_t wrong = 0;

        for (long i = 0; i < count; i++)
            wrong |= bytes[i] ^ byte_at(done + i);
        CHECK(!wrong);
        done += count;
    }
    CHECK(count == 0);
    return done;
}
