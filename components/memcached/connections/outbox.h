/*
 * For watch and lru_crawler metadump, memcached lends a connection to a background thread, which
 * writes when no caller is there. Its output waits in an outbox for the next exchange.
 */
#pragma once

#include "connections.h"

/* The connection's write hook, which only background threads use. */
ssize_t outbox_write(conn *upstream, void *bytes, size_t size);

/* Moves waiting output into the connection's transfer. False if some is left. */
bool outbox_collect(struct connection *connection);

void outbox_free(struct connection *connection);
