/* The names in a folder. A change is first prepared, which may fail, and then made, which cannot.
 */
#pragma once

#include "inode.h"

struct name {
    const char *bytes; /* with no final zero */
    size_t length;
};

/* A name in a folder, and what it leads to. It has references to both. */
struct slot {
    struct inode *folder;
    struct name name;
    struct inode *inode; /* NULL if the name is free */
    struct entry *entry; /* the folder's own, if it has one of that name */
    struct entry *spare; /* prepared for it */
    uint32_t index;      /* with an inode and no entry: among the archive's entries */
};

/* Fills in the rest from the folder and the name. Returns 0, -ENOENT, -ENAMETOOLONG or -ENOMEM. */
long posix_look_up(struct slot *slot);

/* Gives up all that it holds. */
void posix_leave_slot(struct slot *slot);

/* These return 0 or -ENOSPC. */
long posix_prepare_to_clear(struct slot *slot);
long posix_prepare_to_fill(struct slot *slot);

/* Each ends the slot's use. They count links, and set no times. The new inode must be a kept one.
 */
void posix_clear_slot(struct slot *slot);
void posix_fill_slot(struct slot *slot, struct inode *inode);

struct listed {
    const char *name;
    uint64_t position, number;
    mode_t mode;
};

/*
 * The first name at that position or a later one, if there is any. A name keeps its position, and
 * new ones come first, so that a listing ends even if its reader makes names. All are above 1.
 */
bool posix_list_from(const struct inode *folder, uint64_t position, struct listed *listed);

/* Also true if they are the same. `ancestor` may be any file, or NULL. */
bool posix_lies_in(const struct inode *folder, const struct inode *ancestor);

/* From the running process's root, with its final zero. NULL stands for the root. */
size_t posix_path_bytes(const struct inode *inode);

/* `copy` moves the pieces, so that the path can go straight to a caller. It fails as that does. */
long posix_write_path(const struct inode *inode, char *to,
                      long (*copy)(void *to, const void *from, size_t bytes));
/* The `copy` for the layer's own memory. */
long posix_copy_own(void *to, const void *from, size_t bytes);

void posix_free_entries(struct inode *folder);
