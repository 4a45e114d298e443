#include "addresses.h"

#include <string.h>

#include "steps.h"

enum {
    PATH_START = offsetof(struct sockaddr_un, sun_path),
    AUTOMATIC_LENGTH = PATH_START + 6,
    FIRST_PORT = 2000,
    PORTS_OF_A_SEED = 3,
    FIRST_CHOSEN_PORT = 32768,
};

int socket_option(int socket, int name)
{
    int value = -1;

    QUIETLY(getsockopt, socket, SOL_SOCKET, name, &value, &(int){sizeof value});
    return value;
}

static struct name unix_name(bool may_be_path)
{
    struct name name = {PATH_START + 2 + one_in(6), .local = {AF_UNIX, {0, 'a' + below(3)}}};
    const char *path = may_be_path && topic_kinds & FILES && one_in(2) ? some_path() : "";

    if (*path) {
        strncpy(name.local.sun_path, path, sizeof name.local.sun_path - 1);
        name.length = PICK(PATH_START + strlen(name.local.sun_path), sizeof name.local);
    }
    note_bytes("name", name.local.sun_path, name.length - PATH_START);
    return name;
}

/* Each seed has ports of its own, since connections outlast their descriptors. */
static in_port_t some_port(void)
{
    long base = seed % 5000 + (topic_kinds == ANY ? 5000 : 0);

    return htons(FIRST_PORT + base * PORTS_OF_A_SEED + below(PORTS_OF_A_SEED));
}

/* Linux lets a UDP socket that is bound in one version of IP send in the other. */
static bool uses_mapped_addresses(void)
{
    return seed % 4 == 3;
}

static struct name inet_name(int family, in_port_t port, bool is_wildcard)
{
    struct name name = {.storage = {0}};

    if (family == AF_INET) {
        name.v4 =
            (struct sockaddr_in){AF_INET, port, {is_wildcard ? 0 : htonl(INADDR_LOOPBACK)}, {0}};
        name.length = sizeof name.v4;
        return name;
    }
    name.v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
    name.length = sizeof name.v6;
    if (!is_wildcard && uses_mapped_addresses())
        memcpy(&name.v6.sin6_addr.s6_addr[10], (uint8_t[]){255, 255, 127, 0, 0, 1}, 6);
    else
        name.v6.sin6_addr.s6_addr[15] = !is_wildcard;
    return name;
}

struct name loopback_name(int family)
{
    return inet_name(family, 0, false);
}

in_port_t spare_port(void)
{
    return htons(FIRST_PORT - 1);
}

/* Which of two errors a call gives is free, so the descriptor must be sound. */
struct name maybe_spoiled(int socket, struct name name)
{
    if (!(kind_of(socket) & SOCKETS) || !one_in(30))
        return name;
    if (one_in(2))
        name.length = PICK(-1, 0, 1, sizeof name.storage + 1);
    else
        name.any.sa_family = AF_APPLETALK;
    note("spoiled", name.any.sa_family);
    return name;
}

static struct name noted(struct name name)
{
    note_name(&name, name.length);
    return name;
}

struct name name_to_bind(int socket)
{
    int family = socket_option(socket, SO_DOMAIN);
    /* Which gets a datagram is free when sockets of both families have its address. */
    bool has_rivals =
        family == AF_INET && uses_mapped_addresses() && kind_of(socket) == UDP_SOCKETS;
    /* On Linux, IPv6's wildcard goes on blocking IPv4's after a connection has narrowed it. */
    bool is_wildcard = one_in(3) && family == (seed % 2 ? AF_INET6 : AF_INET);

    if (family == AF_INET || family == AF_INET6)
        return noted(inet_name(family, one_in(4) || has_rivals ? 0 : some_port(), is_wildcard));
    int length = 0;

    /* Linux makes the file before it sees that the socket has a name. */
    QUIETLY(getsockname, socket, room, &length);
    return one_in(6) ? (struct name){PATH_START, .any.sa_family = AF_UNIX}
                     : unix_name(length <= PATH_START);
}

static int likely_peer(int socket)
{
    int peer = only(kind_of(socket));

    for (int tries = 0; tries < 6 && socket_option(socket, SO_TYPE) != SOCK_DGRAM; tries++)
        if (socket_option(peer, SO_ACCEPTCONN) != 1)
            peer = only(kind_of(socket));
    return peer;
}

struct name name_of(int socket, int peer)
{
    int family = socket_option(socket, SO_DOMAIN);
    struct name name = {sizeof name.storage, .storage = {0}};

    if (QUIETLY(getsockname, peer, &name.storage, &name.length) == 0)
        note("peer", peer);
    if (family == AF_INET || family == AF_INET6)
        return noted(inet_name(family, name.v4.sin_port ? name.v4.sin_port : some_port(),
                               one_in(12) && !uses_mapped_addresses()));
    if (name.any.sa_family == AF_UNIX && name.length > PATH_START)
        return name;
    return unix_name(true);
}

struct name name_to_reach(int socket)
{
    return name_of(socket, one_in(5) ? -1 : likely_peer(socket));
}

struct name blank_name(void)
{
    return (struct name){
        RARELY(-1, one_in(6) ? PICK(0, 2, 4, 9) : (long)sizeof(struct sockaddr_storage)),
        .storage = {0}};
}

/* The ports and names that a system chooses are free. */
void note_name(const struct name *name, int room_before)
{
    struct name plain = *name;
    int length = name->length < room_before ? name->length : room_before;

    note("length", name->length);
    if (name->any.sa_family == AF_UNIX && !name->local.sun_path[0] &&
        name->length == AUTOMATIC_LENGTH)
        memset(plain.local.sun_path + 1, 'x', AUTOMATIC_LENGTH - PATH_START - 1);
    if (name->any.sa_family == AF_INET || name->any.sa_family == AF_INET6) {
        note("port", ntohs(name->v4.sin_port) < FIRST_CHOSEN_PORT ? ntohs(name->v4.sin_port) : -1);
        plain.v4.sin_port = 0;
    }
    note_bytes("name", &plain.storage, length);
}
