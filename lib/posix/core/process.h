/* A process, as the layer sees it, and its descriptors. */
#pragma once

#include <sys/types.h>

#include "bounds.h"
#include "description.h"
#include "platform.h"

enum {
    POSIX_FIRST_DESCRIPTORS = 64,
};

/* Linux's capabilities that concern files, with their bits. */
enum file_power {
    POWER_TO_GIVE_AWAY = 1 << 0,
    POWER_TO_USE_ANY = 1 << 1,
    POWER_TO_READ_ANY = 1 << 2,
    POWER_OF_ANY_OWNER = 1 << 3,
    POWER_TO_KEEP_SETUID = 1 << 4,
};

struct descriptor_table {
    uintptr_t *slots; /* a description, with the lowest bit for close-on-exec */
    uint64_t *taken;  /* a bit for each slot, and then one for each of those words that is full */
    uint32_t capacity;
    /* Where those two lie at first, so that the console needs no memory. */
    uint64_t first_room[POSIX_FIRST_DESCRIPTORS + 2];
};

struct posix_process {
    struct descriptor_table descriptors;
    uint32_t descriptor_limit;
    struct inode *folder; /* the working one; NULL is the root */
    struct inode *root;   /* from chroot, or NULL */
    mode_t umask;
    pid_t id;
    uid_t user; /* the effective ones, which count for files too */
    gid_t group;
    uid_t real_user, saved_user;
    gid_t real_group, saved_group;
    /* enum file_power: those that it has, and those that count with the real ids */
    uint8_t powers, real_powers;
    uint32_t other_group_count;
    gid_t *other_groups; /* from posix_allocate, or NULL */
};

static inline bool posix_is_privileged(void)
{
    return posix_current()->user == 0;
}

static inline bool posix_has_power(enum file_power power)
{
    return posix_current()->powers & power;
}

bool posix_is_in_group(gid_t group);

/* Of any process, and without a reference. NULL if it is not open. */
struct description *posix_description_at(const struct descriptor_table *table, unsigned descriptor);

/* With a reference for the caller to put. NULL if it is not open, or is open with O_PATH. */
struct description *posix_get(int descriptor);
/* The same, with O_PATH too. */
struct description *posix_get_any(int descriptor);

/* The value of an expression about `it`, which is what one of those two got; or -EBADF. */
#define POSIX_WITH(got, expression)                                                                \
    ({                                                                                             \
        struct description *it = (got);                                                            \
        long result_ = it ? (long)(expression) : -EBADF;                                           \
        if (it)                                                                                    \
            posix_put(it);                                                                         \
        result_;                                                                                   \
    })

/*
 * A call takes its descriptor before it does what cannot be undone. This gives the lowest that is
 * free from `least` on, -EMFILE or -ENOMEM. It must then be filled or abandoned.
 */
long posix_reserve_descriptor(int least);
void posix_abandon_descriptor(int descriptor);
/* Takes over the caller's reference. Of `flags`, only O_CLOEXEC counts. Returns the descriptor. */
long posix_fill_descriptor(int descriptor, struct description *description, int flags);

/* These reserve and fill. They take over the references even if they fail. */
long posix_install_from(int least, struct description *description, int flags);
long posix_install_pair(struct description *pair[2], int flags, int *callers);

static inline long posix_install(struct description *description, int flags)
{
    return posix_install_from(0, description, flags);
}

/* For a descriptor that is open. */
bool posix_is_marked(const struct descriptor_table *table, int descriptor);
bool posix_closes_on_exec(int descriptor);
void posix_set_close_on_exec(int descriptor, bool closes);

long posix_close_descriptor(int descriptor);

/* Gives the first process descriptors 0 to 2, on the console. */
void posix_open_console(void);
/* One more description of the console, or NULL. */
struct description *posix_new_console(int flags);
/* Its ioctl. The platform may bring its own. */
long posix_control_console(struct description *self, unsigned request, void *callers);

/* Fills an empty table with the running process's descriptors. 0 or -ENOMEM. */
long posix_copy_descriptors(struct descriptor_table *copy);

/* For fork: fills in a zeroed one from the running process, but for its id. 0 or -ENOMEM. */
long posix_copy_process(struct posix_process *copy);
/* For execve. It may wait. */
void posix_close_marked_descriptors(void);
/* Closes and frees all that the running process has here. It may wait. */
void posix_leave_process(void);

/* For the only process, as it ends: closes everything, and sees off what its sockets have yet to
 * send. */
void posix_end_process(void);
