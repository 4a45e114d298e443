/* What System V's three kinds of objects have in common: keys, ids and permissions. */
#pragma once

#include <stdbool.h>
#include <sys/ipc.h>
#include <time.h>

#include "lib/posix/files/store/tree.h"

enum {
    TO_READ = 0444,
    TO_WRITE = 0222,
    TO_RUN = 0111,
};

/* It starts its kind's structure, which is from posix_allocate. */
struct object {
    struct numbered index, key;
    struct ipc_perm permissions;
    time_t changed;
};

struct objects {
    struct tree_node *by_index, *by_key;
    uint32_t count, next_index, generation;
};

time_t ipc_seconds(void);

int ipc_id(const struct object *object);
/* NULL if there is none. */
struct object *ipc_find(const struct objects *objects, int id);
struct object *ipc_from(const struct objects *objects, uint64_t index);
int ipc_highest_index(const struct objects *objects);

#define FOR_EACH_OBJECT(each, objects)                                                             \
    for (struct object * (each) = ipc_from(objects, 0); each;                                      \
         (each) = ipc_from(objects, (each)->index.number + 1))

/* 0 or -EACCES. */
long ipc_may(const struct object *object, int access);
/* 0 or -EPERM. */
long ipc_may_control(const struct object *object);

/* For shmget and its kin: gives what has the key, or NULL if one is to be made. Access is not
 * checked. */
long ipc_find_key(const struct objects *objects, key_t key, int flags, struct object **found);
/* A zeroed one with an id. NULL without memory. */
struct object *ipc_add(struct objects *objects, key_t key, int flags, size_t bytes);
void ipc_forget_key(struct objects *objects, struct object *object);
void ipc_free(struct objects *objects, struct object *object);

/*
 * For IPC_STAT, and for the commands `by_index` and `by_index` + 2, of which the second needs no
 * permission. Gives what the call returns if its copy succeeds.
 */
long ipc_find_to_describe(const struct objects *objects, int number, int command, int by_index,
                          struct object **found);
/* For IPC_SET, once it is allowed. */
long ipc_change(struct object *object, const struct ipc_perm *wanted);
