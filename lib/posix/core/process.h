/* A process, as the layer sees it, and its descriptors. */
#pragma once

#include <sys/types.h>

#include "description.h"

enum {
    POSIX_MAX_DESCRIPTORS = 1 << 20,
};

struct descriptor_table {
    uintptr_t *slots; /* a description, with the lowest bit for close-on-exec */
    uint64_t *taken;  /* a bit for each slot, and then one for each of those words that is full */
    uint32_t capacity;
};

struct posix_process {
    struct descriptor_table descriptors;
    uint32_t descriptor_limit;
    struct node *folder; /* the working one; NULL is the root */
    mode_t umask;
    pid_t id;
    uid_t user;
    gid_t group;
};

/* With a reference for the caller to put. NULL if it is not open, or is open with O_PATH. */
struct description *posix_get(int descriptor);
/* The same, with O_PATH too. */
struct description *posix_get_any(int descriptor);

/*
 * A call takes its descriptor before it does what cannot be undone. This gives the lowest that is
 * free from `least` on, -EMFILE or -ENOMEM. It must then be filled or abandoned.
 */
long posix_reserve_descriptor(int least);
void posix_abandon_descriptor(int descriptor);
/* Takes over the caller's reference. Of `flags`, only O_CLOEXEC counts. Returns the descriptor. */
long posix_fill_descriptor(int descriptor, struct description *description, int flags);

/* Reserves and fills. It takes over the reference even if it fails. */
long posix_install(struct description *description, int flags);

long posix_close_descriptor(int descriptor);

/* Gives a new process descriptors 0 to 2, on the console. Returns 0 or -ENOMEM. */
long posix_open_console(void);
/* One more description of the console, or NULL. */
struct description *posix_new_console(int flags);

/* For a process that ends: closes everything, and sees off what its sockets have yet to send. */
void posix_end_process(void);
