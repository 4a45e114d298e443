/* The messages on their way to the server. Delivery waits for as long as it takes. */
#pragma once

#include "message.h"

void outbox_open(const char *server, bool uses_tcp);

/* Delivers the earlier ones first, if it is full. */
void outbox_add(const struct message *message);
void outbox_deliver(void);
size_t outbox_count(void);
