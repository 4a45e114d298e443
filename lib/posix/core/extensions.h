/*
 * What only Linux instances have. The layer's own versions of these refuse, and the linker takes
 * the library OS's in their place.
 */
#pragma once

#define POSIX_FALLBACK __attribute__((weak))

struct description;
struct socket;

/* Flips O_ASYNC, for a kind that has `poll`. */
long posix_toggle_async(struct description *description, int descriptor);

/* F_SETOWN, F_SETSIG and their kin. */
long posix_control_owner(struct description *description, int command, long argument);

/* For any domain but Unix's and IP's. `type` has no flags. */
long posix_create_other_socket(int domain, int type, int protocol, struct socket **created);

/* For an ioctl that the socket's kind does not know. */
long posix_control_any_socket(struct socket *socket, unsigned request, void *callers);
