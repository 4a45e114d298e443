/*
 * Preloaded into QEMU, to mend four things that its user network (libslirp) does with published
 * ports, and for which it has no option. No data passes through here.
 */
#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FIRST_PORT = 1024,
    PORTS = 65536,
    DATAGRAM_QUEUE_BYTES = 4 << 20, /* Linux cuts it to net.core.rmem_max, and doubles it */
};

/* The socket whose connection the guest last saw from each source port. */
static struct holder {
    int descriptor;
    ino_t inode;
} holders[PORTS];

/* libslirp asks for a backlog of 1, so most of a burst's clients would wait for seconds or fail. */
int listen(int descriptor, int backlog)
{
    (void)backlog;
    return (int)syscall(SYS_listen, descriptor, INT_MAX); /* Linux cuts it to net.core.somaxconn */
}

/* libslirp can forward only a socket that it has bound itself. ../lending.py has sent it one. */
static bool take_lent_socket(int descriptor, const struct sockaddr *address)
{
    const char *link = getenv("JANUS_LENT_SOCKETS");
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, sizeof byte},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    int lent;

    if (!link || address->sa_family != AF_INET ||
        !((const struct sockaddr_in *)address)->sin_port ||
        recvmsg((int)strtol(link, NULL, 10), &message, MSG_DONTWAIT) <= 0 ||
        !CMSG_FIRSTHDR(&message))
        return false;
    memcpy(&lent, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof lent);
    bool is_taken = dup2(lent, descriptor) >= 0;
    close(lent);
    return is_taken;
}

/* libslirp takes one datagram in each turn of QEMU's loop, and the usual queue holds 256. */
int bind(int descriptor, const struct sockaddr *address, socklen_t length)
{
    int type, bytes = DATAGRAM_QUEUE_BYTES;
    socklen_t size = sizeof type;

    if (take_lent_socket(descriptor, address))
        return 0;
    if (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_DGRAM)
        setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    return (int)syscall(SYS_bind, descriptor, address, length);
}

static ino_t inode_of(int descriptor)
{
    struct stat status;

    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* libslirp keeps a socket open for as long as it remembers the connection. */
static bool is_held(unsigned port)
{
    return holders[port].inode != 0 && holders[port].inode == inode_of(holders[port].descriptor);
}

/*
 * libslirp connects to the guest from the client's port. If it still has a connection from there,
 * as it does in TIME_WAIT, the old one gets the new one's packets. So it is told of another port.
 */
int accept(int listener, struct sockaddr *restrict address, socklen_t *restrict length)
{
    int descriptor = (int)syscall(SYS_accept4, listener, address, length, 0);

    if (descriptor < 0 || !address || address->sa_family != AF_INET)
        return descriptor;

    struct sockaddr_in *client = (struct sockaddr_in *)address;
    unsigned port = ntohs(client->sin_port);
    for (int tries = 0; tries < PORTS && is_held(port); tries++)
        port = port + 1 < PORTS ? port + 1 : FIRST_PORT;
    holders[port] = (struct holder){descriptor, inode_of(descriptor)};
    client->sin_port = htons((in_port_t)port);
    return descriptor;
}
