/*
 * A file of any type. One from an archive exists only while it is in use, until it is first
 * changed.
 */
#pragma once

#include <sys/stat.h>
#include <time.h>

#include "lib/posix/core/platform.h"
#include "lib/posix/events/pipe.h"
#include "lib/posix/files/archive.h"
#include "tree.h"

enum {
    POSIX_FILES_DEVICE = 0x20, /* st_dev, to which a file's `system` is added */
    POSIX_MAX_NAME = 255,
    POSIX_MAX_PATH = 4096, /* with its final zero */
    POSIX_PERMISSIONS = 07777,
};

/* All lie in one tree. Programs can change names only in the first. */
enum file_system {
    SYSTEM_FILES,
    SYSTEM_PROC,
    SYSTEM_SYS,
    SYSTEM_TERMINALS,
    SYSTEM_COUNT,
};

/* A regular file's bytes: the archive's, wherever it has no page of its own. */
struct content {
    const char *image;
    uint64_t image_bytes; /* that still count */
    struct tree_node *pages;
    int64_t extra_pages;  /* how many more it takes than the image does */
    struct list mappings; /* the mapper's */
    struct posix_latch latch;
    int32_t writers; /* descriptions; or, below 0, the processes that run it */
    uint8_t seals;
    bool image_is_padded; /* with zeros, to the end of a page */
};

/* A folder's names: the archive's that are not hidden, and entries of its own. */
struct folder {
    const struct archive *archive;
    uint64_t *hidden; /* a bit for each of the archive's entries, or NULL */
    struct tree_node *by_name, *by_position;
    uint64_t entries_made;
};

struct inode {
    /* An archive's node has its mount's count from 1 in the upper half, and its index in the lower.
     */
    struct numbered identity;
    uint32_t references;
    uint32_t links; /* a folder that has no name is left with 1 */
    mode_t mode;
    uid_t user;
    gid_t group;
    uint8_t system;
    bool is_kept;       /* while it has a name, since no archive could give it again */
    bool is_linkable;   /* without a name, from O_TMPFILE */
    bool has_lost_name; /* `name` is then its own copy, or NULL */
    /* A folder's place. Any other file has, while it is in use, the one where it was found. */
    struct inode *parent; /* with a reference; NULL for the root */
    const char *name;
    const struct generator *generator; /* or NULL */
    int64_t size;                      /* a folder's is the number of its names */
    struct timespec accessed, modified, changed;
    struct locks *locks;
    union {
        struct content content;
        struct folder folder;
        const char *target; /* of a symbolic link */
        dev_t device;
        struct fifo fifo;
        struct description *foreign; /* with a mode of 0, it stands for a pipe, say, in /dev/fd */
    };
};

static inline bool posix_is_foreign(const struct inode *inode)
{
    return !inode->mode;
}

static inline bool posix_has_name(const struct inode *inode)
{
    return inode->links > (S_ISDIR(inode->mode) ? 1 : 0);
}

/*
 * These give a reference, or NULL without memory. A new one has no name yet, and is the running
 * process's.
 */
struct inode *posix_new_inode(mode_t mode, const char *target);
struct inode *posix_archived_inode(const struct archive *archive, uint64_t number);
struct inode *posix_foreign_inode(struct description *description);

/* Without a reference. NULL unless it is in memory. */
struct inode *posix_inode_numbered(uint64_t number);

static inline struct inode *posix_hold_inode(struct inode *inode)
{
    inode->references++;
    return inode;
}

/* NULL does nothing. */
void posix_put_inode(struct inode *inode);

/* The text must last until the next of these two calls. */
void posix_name_inode(struct inode *inode, struct inode *parent, const char *name);
/* It keeps a copy, to tell where it was. */
void posix_unname_inode(struct inode *inode);

/* Frees them all, whoever holds them. */
void posix_free_inodes(void);

/* To be called before any change to it. Returns 0 or -ENOSPC. */
long posix_keep(struct inode *inode);

/* These set its times. The first follows Linux's `relatime`. */
void posix_note_access(struct inode *inode);
void posix_note_change(struct inode *inode);
void posix_note_modification(struct inode *inode);

void posix_describe_inode(const struct inode *inode, struct stat *status);
