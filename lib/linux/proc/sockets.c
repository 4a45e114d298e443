/* /proc/net's tables of the sockets that processes have open. Queues and timers show as 0. */
#include <netinet/tcp.h>

#include "contents.h"
#include "lib/posix/sockets/common.h"

enum {
    ACCEPTS = 0x10000,
    UNCONNECTED = 1,
    CONNECTED = 3,
    PATH_START = offsetof(struct sockaddr_un, sun_path),
};

struct listing {
    struct text *text;
    int domain, protocol;
    void (*add)(const struct listing *listing, struct socket *socket, uid_t user);
    int rows;
};

/* Zeros if it has none. */
static struct address name_of(struct socket *socket, bool of_peer)
{
    struct address address = {.storage = {0}};

    socket->kind->name(socket, of_peer, &address);
    return address;
}

static void add_end(struct text *text, int domain, const struct address *address)
{
    if (domain == AF_INET)
        text_print(text, " %08X", address->v4.sin_addr.s_addr);
    for (int i = 0; domain == AF_INET6 && i < 4; i++)
        text_print(text, i ? "%08X" : " %08X", address->v6.sin6_addr.s6_addr32[i]);
    text_print(text, ":%04X", __builtin_bswap16(address->v4.sin_port));
}

static void add_inet(const struct listing *listing, struct socket *socket, uid_t user)
{
    const struct address own = name_of(socket, false), peer = name_of(socket, true);
    struct option facts = {.level = IPPROTO_TCP, .name = TCP_INFO};
    int state = peer.length ? TCP_ESTABLISHED : TCP_CLOSE;

    if (socket->protocol == IPPROTO_TCP && socket->kind->get_option(socket, &facts) == 0)
        state = facts.bytes[offsetof(struct tcp_info, tcpi_state)];
    if (socket->protocol == IPPROTO_TCP ? state == TCP_CLOSE : !own.v4.sin_port)
        return;
    text_print(listing->text, "%4d:", listing->rows);
    add_end(listing->text, socket->domain, &own);
    add_end(listing->text, socket->domain, &peer);
    text_print(listing->text,
               " %02X 00000000:00000000 00:00000000 00000000 %5u        0 %lu 1 0000000000000000\n",
               state, user, socket->identity);
}

static void add_unix(const struct listing *listing, struct socket *socket, uid_t user)
{
    const struct address own = name_of(socket, false);
    const char *path = own.local.sun_path;
    const int bytes = (int)own.length - PATH_START - (path[0] ? 1 : 0);

    (void)user;
    text_print(listing->text, "0000000000000000: 00000002 00000000 %08X %04X %02X %5lu%s",
               socket->is_listening ? ACCEPTS : 0, socket->type,
               name_of(socket, true).length ? CONNECTED : UNCONNECTED, socket->identity,
               bytes > 0 ? " " : "");
    for (int i = 0; i < bytes; i++)
        text_print(listing->text, "%c", path[i] ? path[i] : '@');
    text_print(listing->text, "\n");
}

/* A socket counts as the user's of the oldest process that has it. */
static void list(struct listing listing)
{
    static uint32_t listings;

    listings++;
    for (struct list_node *each = linux_processes.first; each; each = each->next) {
        const struct posix_process *process =
            &CONTAINER_OF(each, struct process, in_instance)->posix;

        for (uint32_t i = 0; i < process->descriptors.capacity; i++) {
            struct description *description = posix_description_at(&process->descriptors, i);

            if (!description || description->kind != &posix_socket_description)
                continue;
            struct socket *socket = socket_of(description);

            if (socket->domain == listing.domain && socket->protocol == listing.protocol &&
                socket->last_listing != listings) {
                socket->last_listing = listings;
                listing.add(&listing, socket, process->user);
                listing.rows++;
            }
        }
    }
}

static void list_inet(struct text *text, int domain, int protocol)
{
    const int width = domain == AF_INET ? 13 : 37;

    text_print(text,
               "  sl  %-*s %-*s st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n",
               width, "local_address", width, domain == AF_INET ? "rem_address" : "remote_address");
    list((struct listing){text, domain, protocol, add_inet, 0});
}

void write_net_tcp(struct text *text, const struct subject *subject)
{
    (void)subject;
    list_inet(text, AF_INET, IPPROTO_TCP);
}

void write_net_tcp6(struct text *text, const struct subject *subject)
{
    (void)subject;
    list_inet(text, AF_INET6, IPPROTO_TCP);
}

void write_net_udp(struct text *text, const struct subject *subject)
{
    (void)subject;
    list_inet(text, AF_INET, IPPROTO_UDP);
}

void write_net_udp6(struct text *text, const struct subject *subject)
{
    (void)subject;
    list_inet(text, AF_INET6, IPPROTO_UDP);
}

void write_net_unix(struct text *text, const struct subject *subject)
{
    (void)subject;
    text_print(text, "Num       RefCount Protocol Flags    Type St Inode Path\n");
    list((struct listing){text, AF_UNIX, 0, add_unix, 0});
}
