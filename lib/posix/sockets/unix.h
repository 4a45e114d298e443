/* Unix sockets. What one sends waits at the receiver, and counts against the sender's buffer. */
#pragma once

#include "common.h"

enum {
    SHUT_RECEIVING = 1,
    SHUT_SENDING = 2,
    SHUT_BOTH = 3,
};

struct unix_name {
    uint32_t length; /* 0 while it has none */
    struct sockaddr_un address;
};

struct unix_socket {
    struct socket socket;
    uint32_t holds; /* by its description, its peers and its packets; the last frees it */
    struct unix_socket *peer;
    bool is_released;
    uint8_t shut;

    struct unix_name name;
    uint64_t file; /* the identity of the file that it is bound to, or 0 */
    struct list_node in_names;
    struct ucred peer_credentials; /* a listener's are its own */

    struct list packets;
    size_t charged; /* for what it has sent and nobody has read */

    struct list arrivals;   /* a listener's: the sockets that accept will give */
    struct list connectors; /* and those that wait for room among them */
    struct list_node at_listener;
    uint32_t arrival_count, backlog;

    uint32_t in_flight; /* how many of its references lie in packets */
    struct list_node in_flights;
    uint32_t outside_references; /* for the collector */
};

struct rights {
    struct rights *next; /* among those to drop */
    uint32_t count;
    struct description *descriptions[];
};

/* What goes with a message's bytes. */
struct enclosures {
    struct ucred credentials;
    struct rights *rights; /* or NULL */
};

struct packet {
    struct list_node node;
    struct unix_socket *sender;
    struct ucred credentials;
    struct rights *rights;
    uint32_t start, end;
    char bytes[];
};

extern const struct socket_kind posix_unix_kind;

static inline struct unix_socket *unix_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct unix_socket, socket);
}

static inline struct packet *packet_at(struct list_node *node)
{
    return CONTAINER_OF(node, struct packet, node);
}

static inline struct ucred own_credentials(void)
{
    const struct posix_process *process = posix_current();

    return (struct ucred){process->id, process->user, process->group};
}

/* unix_names.c */
long posix_unix_bind(struct socket *socket, const struct address *address);
/* A socket with SO_PASSCRED gets a name before it connects or sends a record. */
long posix_unix_name_if_credited(struct socket *socket);
long posix_unix_find(const struct address *address, int type, struct unix_socket **found);
void posix_unix_tell_name(const struct unix_socket *self, struct address *address);

/* unix_packets.c */
long posix_unix_send(struct socket *socket, struct message *message);
long posix_unix_receive(struct socket *socket, struct message *message);
long posix_unix_count(struct socket *socket, unsigned request, void *callers);
bool posix_unix_has_room(const struct unix_socket *self);
void posix_unix_empty(struct unix_socket *self);
void posix_unix_let_go(struct unix_socket *self);
/* For a datagram socket. `peer` may be NULL. */
void posix_unix_change_peer(struct unix_socket *self, struct unix_socket *peer);

/* unix_rights.c */
/* Checks a message's control data. */
long posix_take_enclosures(const struct message *message, struct enclosures *enclosures);
/* Gives the running process descriptors for them, as far as the message has room. */
void posix_give_rights(struct message *message, const struct rights *rights);
void posix_drop_rights(struct rights *rights);
/* Frees the sockets that only one another's packets refer to. */
void posix_collect_sockets(void);
