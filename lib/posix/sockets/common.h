/* Between the files of this folder. */
#pragma once

#include "lib/posix/core/process.h"
#include "socket.h"

extern const struct description_kind posix_socket_description;

static inline struct socket *socket_of(struct description *description)
{
    return CONTAINER_OF(description, struct socket, description);
}

/* For POSIX_CALL: an expression about `socket`, whose descriptor is the first argument. */
#define ON_SOCKET(expression)                                                                      \
    POSIX_WITH(posix_get((int)a), ({                                                               \
                   struct socket *socket = socket_of(it);                                          \
                   it->kind == &posix_socket_description ? (expression) : -ENOTSOCK;               \
               }))

/* How long one call may wait. Zeroed but for the call's MSG_ flags, it has not waited yet. */
struct patience {
    int flags;
    bool has_begun;
    uint64_t deadline;
};

/* As posix_await, for POLLIN or POLLOUT. A call that must not wait gets one more try. */
long posix_await_socket(struct socket *socket, uint32_t events, struct patience *patience);

/* Returns the type without its flags, or an error. */
long posix_check_socket_type(int domain, int type_and_flags);

long posix_read_address(struct address *address, const void *callers, int length);
long posix_write_address(const struct address *address, void *callers, int *callers_length);

/* These wait as the socket and the message's flags say. */
long posix_send(struct socket *socket, struct message *message);
long posix_receive(struct socket *socket, struct message *message);

long posix_unix_create(int type, int protocol, struct socket **created);
