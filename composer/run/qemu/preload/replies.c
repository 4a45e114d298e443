/*
 * Makes a UDP reply leave from the published port that its request came to.
 *
 * libslirp chooses the socket by the guest's port alone. That is wrong if several of the host's
 * ports lead there, or if ../lending.py has taken the socket back. So the guest is shown an alias
 * for the client's address, one for each published port, and its reply brings the alias back.
 */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* 198.18.0.0/15 is set aside for test networks, so it hides no host of the Internet. */
#define FIRST_ALIAS 0xc6120000U
#define ALIASES (1U << 17)
/* Any address of the loopback network but the one that ports are published on. */
#define SIDE_ADDRESS 0x7f4a4e53U

/* By alias, in the network's byte order. An alias keeps its meaning, however late the reply. */
static struct origin {
    in_addr_t client;
    in_port_t published; /* 0 while the alias is unused */
} origins[ALIASES];

/* 0 for any other socket: libslirp binds those of the guest's own traffic to no address. */
static in_port_t published_port(int descriptor)
{
    struct sockaddr_in own = {0};
    socklen_t length = sizeof own;

    if (getsockname(descriptor, (struct sockaddr *)&own, &length) < 0 || own.sin_family != AF_INET)
        return 0;
    return own.sin_addr.s_addr == htonl(INADDR_LOOPBACK) ? own.sin_port : 0;
}

static in_addr_t alias_of(in_addr_t client, in_port_t published)
{
    for (unsigned tries = 0; tries < ALIASES; tries++) {
        /* An odd stride reaches all, and this one leaves the other ports their first choice. */
        const unsigned index = (ntohs(published) + tries * (ALIASES / 2 + 1)) % ALIASES;
        struct origin *origin = &origins[index];

        if (!origin->published)
            *origin = (struct origin){client, published};
        if (origin->client == client && origin->published == published)
            return htonl(FIRST_ALIAS + index);
    }
    return client;
}

static const struct origin *origin_of(const struct sockaddr_in *peer)
{
    if (!peer || peer->sin_family != AF_INET)
        return NULL;
    const unsigned index = ntohl(peer->sin_addr.s_addr) - FIRST_ALIAS;

    return index < ALIASES && origins[index].published ? &origins[index] : NULL;
}

ssize_t recvfrom(int descriptor, void *restrict data, size_t size, int flags,
                 struct sockaddr *restrict address, socklen_t *restrict length)
{
    struct sockaddr_in *client = (struct sockaddr_in *)address;
    const ssize_t received = syscall(SYS_recvfrom, descriptor, data, size, flags, client, length);

    if (received < 0 || !client || !getenv("JANUS_ALIASES"))
        return received;
    const in_port_t published = published_port(descriptor);
    if (published)
        client->sin_addr.s_addr = alias_of(client->sin_addr.s_addr, published);
    return received;
}

/*
 * The port's own socket may be in another process. This one takes the port on another address,
 * where it draws no client's datagram away, and names 127.0.0.1 as the source.
 */
static ssize_t send_from(in_port_t published, struct iovec data, struct sockaddr_in client)
{
    const struct sockaddr_in side = {
        .sin_family = AF_INET, .sin_port = published, .sin_addr = {htonl(SIDE_ADDRESS)}};
    const struct in_pktinfo source = {.ipi_spec_dst = {htonl(INADDR_LOOPBACK)}};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof source)] = {0};
    const struct msghdr message = {.msg_name = &client,
                                   .msg_namelen = sizeof client,
                                   .msg_iov = &data,
                                   .msg_iovlen = 1,
                                   .msg_control = control,
                                   .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    const int sender = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (sender < 0)
        return -1;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof source), .cmsg_level = IPPROTO_IP, .cmsg_type = IP_PKTINFO};
    memcpy(CMSG_DATA(header), &source, sizeof source);
    /* Not by bind(), which would take a socket that is being lent. */
    const ssize_t sent =
        syscall(SYS_bind, sender, &side, sizeof side) < 0 ? -1 : sendmsg(sender, &message, 0);
    close(sender);
    return sent;
}

ssize_t sendto(int descriptor, const void *data, size_t size, int flags,
               const struct sockaddr *address, socklen_t length)
{
    const struct sockaddr_in *peer = (const struct sockaddr_in *)address;
    const struct origin *origin = origin_of(peer);

    if (!origin)
        return syscall(SYS_sendto, descriptor, data, size, flags, peer, length);
    struct sockaddr_in client = *peer;
    client.sin_addr.s_addr = origin->client;
    if (published_port(descriptor) == origin->published)
        return syscall(SYS_sendto, descriptor, data, size, flags, &client, sizeof client);
    return send_from(origin->published, (struct iovec){(void *)data, size}, client);
}
