/*
 * Limits the heap that unfinished requests and unread replies hold. Left alone, memcached lets one
 * endless line, or the unread reply to a huge multi-get, take all of it.
 */
#pragma once

#include "connections.h"

/* Charges the client for what the connection holds now. Past a limit, memcached drops it all. */
void budget_charge(struct connection *connection);

void budget_refund(struct connection *connection);

/* Frees the worker's surplus buffers, and caps how many its next exchange may add. */
void budget_trim(struct worker *worker);
