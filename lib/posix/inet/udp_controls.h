/* The control messages that go with a datagram. */
#pragma once

#include "inet.h"

/* Changes the envelope as they say. Returns 0 or an error. */
long posix_udp_read_controls(const struct message *message, struct envelope *envelope);

/* Gives those that the socket's options ask for. `date` is that of its arrival, or 0. */
void posix_udp_give_controls(const struct inet_socket *self, struct message *message,
                             const struct envelope *envelope, uint64_t date);
