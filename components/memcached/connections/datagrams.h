/* A datagram connection: to memcached, a non-blocking UDP socket. */
#pragma once

#include "connections.h"

/* Runs memcached on the connection's transfer, and returns what an exchange does. */
long datagram_exchange(struct connection *connection);

/* The connection's read hook, which memcached calls for a value that its datagram cuts short. */
ssize_t datagram_read_beyond(conn *upstream, void *buffer, size_t size);

/* A connection has a request buffer only until its reply is out. */
void datagram_release_buffer(struct connection *connection);
