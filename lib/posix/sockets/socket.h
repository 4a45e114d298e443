/* What all sockets have in common. This folder copies arguments and waits; a kind never waits. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/posix/core/description.h"

/* As the caller gave it: the kind checks its length and family. The rest is zeros. */
struct address {
    uint32_t length;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
};

/* Linux's cmsghdr. Its data follows it, and the next starts at a multiple of 8. */
struct control_header {
    size_t length; /* with this header */
    int level, type;
};

struct message {
    struct transfer data;
    int flags;        /* the call's MSG_ bits */
    int result_flags; /* for recvmsg to give back */
    bool has_ended;   /* a stream must not be read further by this call */
    /* To send: where to, or NULL. To receive: NULL, or room for the sender, with length 0 so far.
     */
    struct address *peer;
    /* To send: a checked copy in the layer's memory. To receive: room in the caller's. */
    uint8_t *control;
    size_t control_bytes, control_used;
};

/* To send: the one after `previous`, the first for NULL, and NULL after the last. */
const struct control_header *posix_next_control(const struct message *message,
                                                const struct control_header *previous);
/* To receive. What does not fit sets MSG_CTRUNC. */
void posix_give_control(struct message *message, int level, int type, const void *data,
                        size_t bytes);

enum {
    POSIX_MAX_OPTION_BYTES = 256,
};

/* An option's value, in the layer's memory. */
struct option {
    int level, name;
    uint32_t length; /* the caller's. To get one, the kind sets its own, and the shorter counts. */
    union {
        int number;
        uint8_t bytes[POSIX_MAX_OPTION_BYTES];
    };
};

struct socket;

/* Where Linux would wait, these return -EAGAIN, and posix_notify says when to try again. */
struct socket_kind {
    long (*bind)(struct socket *self, const struct address *address);
    long (*listen)(struct socket *self, int backlog);              /* NULL gives -EOPNOTSUPP */
    long (*accept)(struct socket *self, struct socket **accepted); /* the same */
    /*
     * As a call that does not block: -EINPROGRESS, then -EALREADY, and once the outcome. A caller
     * that blocks waits for POLLOUT and calls again, after -EAGAIN too.
     */
    long (*connect)(struct socket *self, const struct address *address);
    /* They return the bytes that they moved. A stream is called again for the rest. */
    long (*send)(struct socket *self, struct message *message);
    /* It honours MSG_PEEK and MSG_TRUNC. */
    long (*receive)(struct socket *self, struct message *message);
    long (*shutdown)(struct socket *self, int how); /* `how` is valid */
    long (*name)(struct socket *self, bool of_peer, struct address *address);
    /* For what `struct socket` does not hold. An unknown one gives -ENOPROTOOPT. */
    long (*get_option)(struct socket *self, struct option *option);
    long (*set_option)(struct socket *self, const struct option *option);
    /* One of the options that `struct socket` holds has been set. May be NULL. */
    void (*options_changed)(struct socket *self);
    uint32_t (*poll)(struct socket *self);
    long (*ioctl)(struct socket *self, unsigned request, void *callers);
    /* Whether the peer has yet to take some of what was sent, for SO_LINGER. May be NULL. */
    bool (*is_sending)(struct socket *self);
    /* Nothing refers to it any more. The kind frees it, now or later. */
    void (*release)(struct socket *self);
};

/* A socket from accept starts with a copy of its listener's. */
struct socket_options {
    uint64_t receive_timeout, send_timeout; /* nanoseconds, or POSIX_FOREVER */
    int receive_buffer, send_buffer;        /* as getsockopt gives them */
    int receive_low_water;
    int linger_seconds;
    int priority;
    bool lingers, reuses_address, reuses_port, keeps_alive, may_broadcast;
    bool has_urgent_inline, avoids_routes, passes_credentials, wants_timestamps;
};

/* Each kind embeds it in its own. */
struct socket {
    struct description description;
    const struct socket_kind *kind;
    int domain, type, protocol;
    int error; /* SO_ERROR: positive, and the kind takes it where Linux does */
    bool is_listening;
    bool has_lacked_room;  /* since SIGIO last told of room */
    uint32_t last_listing; /* so that /proc/net shows it once */
    uint64_t identity;
    struct socket_options options;
};

void posix_init_socket(struct socket *socket, const struct socket_kind *kind, int domain, int type,
                       int protocol);

/* Returns it negated, or 0. */
static inline long posix_take_error(struct socket *socket)
{
    int error = socket->error;

    socket->error = 0;
    return -error;
}

/* For AF_INET and AF_INET6. `type` has no flags. */
long posix_inet_create(int domain, int type, int protocol, struct socket **created);
