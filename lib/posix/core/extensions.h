/*
 * What only Linux instances have. The layer's own versions of these mostly refuse, and the linker
 * takes the library OS's in their place.
 */
#pragma once

#include <stdint.h>

#define POSIX_FALLBACK __attribute__((weak))

struct description;
struct message;
struct socket;

/* Flips O_ASYNC, for a kind that has `poll`. */
long posix_toggle_async(struct description *description, int descriptor);

/* F_SETOWN, F_SETSIG and their kin. */
long posix_control_owner(struct description *description, int command, long argument);

/* For any domain but Unix's and IP's. `type` has no flags. */
long posix_create_other_socket(int domain, int type, int protocol, struct socket **created);

/* For an ioctl that the socket's kind does not know. */
long posix_control_any_socket(struct socket *socket, unsigned request, void *callers);

/* For a TCP socket: a send with MSG_OOB, and the news that the byte of that number is urgent. */
long posix_send_urgently(struct socket *socket, struct message *message);
void posix_hear_urgency(struct socket *socket, uint32_t sequence);

/* A line of advice to the user, with its end. The layer's own version writes it to the console. */
void posix_remark(const char *line, int bytes);
