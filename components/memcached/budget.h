/*
 * Limits the memory that unfinished requests and unread replies hold. Left alone, memcached lets
 * one endless line, or the unread reply to a huge multi-get, take all of it.
 */
#pragma once

#include "connections.h"

/* Notes what the client's other connections hold, so that an exchange need not count replies. */
static inline void budget_begin(struct connection *connection)
{
    connection->others_replies =
        connection->client->thread.stats.response_obj_count - connection->replies;
}

/* Charges the client for what the connection holds now. Past a limit, memcached drops it all. */
void budget_charge(struct connection *connection);

void budget_refund(struct connection *connection);

/* memcached's write_and_free, which answers with text from the heap. */
void budget_write_and_free(conn *upstream, char *text, int length);

/* malloc, for a buffer. It refuses what would leave no room for items or for modest clients. */
void *budget_allocate(size_t bytes);

/* Frees the worker's surplus buffers, and caps how many its next exchange may add. */
void budget_trim(struct worker *worker);
