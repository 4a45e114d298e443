/* What a Linux instance adds to the file system. A native component has none of it. */
#pragma once

#include <sys/inotify.h>

#include "store/folder.h"

struct file_extension {
    /* For a device or a foreign inode. -ENODEV leaves it to the layer. */
    long (*open_special)(struct inode *node, int flags, struct description **opened);
    /* The size that the running process may give a file, and what happens if it goes beyond. */
    uint64_t (*size_limit)(void);
    void (*exceed_size_limit)(void);
    /* A kept inode is about to be freed. */
    void (*forget)(const struct inode *file);
    /* inotify's events: for a file, and for a name that it has got or lost. 0 is for a rename over
     * it. */
    void (*notice)(struct inode *file, uint32_t events);
    void (*notice_name)(const struct slot *slot, struct inode *file, uint32_t event);
};

/* It is set before the first use of a file. Only with it do archives' files keep their owners. */
extern const struct file_extension *posix_extension;

static inline void posix_notice(struct inode *file, uint32_t events)
{
    if (posix_extension)
        posix_extension->notice(file, events);
}

static inline void posix_notice_name(const struct slot *slot, struct inode *file, uint32_t event)
{
    if (posix_extension)
        posix_extension->notice_name(slot, file, event);
}
