/*
 * The last words of a connection that has waited too long, and the answer to a datagram, which
 * cannot wait. They take no memory: there is none.
 */
#pragma once

#include "upstream.h"

struct refusal {
    char request[offsetof(protocol_binary_request_header, request.cas)]; /* how it starts */
    char datagram_id[2];
    bool is_binary;
    uint8_t bytes_left; /* to send, though the connection has ended */
};

struct connection;

/* For each exchange that leaves it waiting. A caller need not offer the same input again. */
void refusal_note_request(struct connection *connection);

/* Ends the connection. */
void refusal_start(struct connection *connection);

/* For one that has ended: sends what is left of its refusal, if any. Returns the status. */
long refusal_send(struct connection *connection);

/* For a datagram that is longer than its frame's header. */
void refusal_start_datagram(struct connection *connection, const char *datagram, size_t bytes);

/* False if there is no room for it yet. */
bool refusal_send_datagram(struct connection *connection);
