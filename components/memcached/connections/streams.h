/* A stream connection: to memcached, a non-blocking TCP socket. */
#pragma once

#include "connections.h"

/* Runs memcached on the connection's transfer, and returns what an exchange does. */
long stream_exchange(struct connection *connection);

/* The connection's hooks. */
ssize_t stream_read(conn *upstream, void *buffer, size_t size);
ssize_t stream_send(conn *upstream, struct msghdr *message, int flags);
