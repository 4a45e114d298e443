/* Files that are made up when a path leads to them, and go with their last reference. */
#pragma once

#include "folder.h"

enum {
    POSIX_GENERATED_NAME_BYTES = 32,
    POSIX_GENERATED_KEY_BITS = 56,
    POSIX_FIRST_POSITION = 2, /* of a name in a listing */
};

/* Each is needed only for one type of file. Only `open` may wait. */
struct generator {
    /* A folder's, as posix_look_up and posix_list_from. A listed name may be written into `room`.
     */
    long (*look_up)(struct slot *slot);
    bool (*list)(const struct inode *folder, uint64_t position, struct listed *listed, char *room);
    /* A link's. It leads straight to a file, whatever its text says. `room` holds a whole path. */
    long (*follow)(struct inode *link, struct inode **target);
    long (*read_link)(struct inode *link, char *room);
    /* A regular file's. Permissions have been checked. */
    long (*open)(struct inode *file, int flags, struct description **opened);
};

static inline uint64_t posix_generated_number(enum file_system system, uint64_t key)
{
    return (uint64_t)system << POSIX_GENERATED_KEY_BITS | key;
}

static inline uint64_t posix_key_of(const struct inode *inode)
{
    return inode->identity.number & ((1ULL << POSIX_GENERATED_KEY_BITS) - 1);
}

/*
 * For `look_up`: gives the slot an inode, with its folder's generator, file system and times. `key`
 * tells it from the others of that file system. Returns 0 or -ENOMEM.
 */
long posix_generate(struct slot *slot, uint64_t key, mode_t mode);

/* A folder of root's, in which a file system starts. It gives a reference to plant, or NULL. */
struct inode *posix_generated_top(enum file_system system, uint64_t key,
                                  const struct generator *generator);

/* Generates a folder of the running process's descriptors, which shows the files themselves. */
extern const struct generator posix_descriptor_folder;

/* The number that a name spells, with no sign and no needless zero; or -1. */
int posix_number_in(struct name name);
/* Spells it at the end of `room`. */
const char *posix_spell(uint64_t number, char room[POSIX_GENERATED_NAME_BYTES]);
