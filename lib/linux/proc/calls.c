/* The calls on files that only instances have, but for those on watches and attributes. */
#include <unistd.h>

#include "lib/linux/calls.h"
#include "lib/linux/process.h"
#include "lib/posix/files/open_file.h"
#include "lib/posix/files/walk.h"

enum {
    SYNC_FLAGS = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER,
};

static long change_root(struct inode *folder)
{
    struct inode *former = posix_current()->root;

    if (!S_ISDIR(folder->mode))
        return -ENOTDIR;
    if (posix_may(folder, X_OK) < 0)
        return -EACCES;
    if (!process_is_capable(CAP_SYS_CHROOT))
        return -EPERM;
    posix_current()->root = posix_hold_inode(folder);
    posix_put_inode(former);
    return 0;
}

/* As on tmpfs, a file is already where it is kept. */
static long synchronize_range(struct description *description, int64_t offset, int64_t bytes,
                              unsigned flags)
{
    if (flags & ~SYNC_FLAGS || offset < 0 || bytes < 0 || bytes > INT64_MAX - offset)
        return -EINVAL;
    return description->kind == &posix_regular_kind || description->kind == &posix_folder_kind
               ? 0
               : -ESPIPE;
}

static long read_ahead(struct description *description)
{
    if (!posix_is_for_reading(description))
        return -EBADF;
    return description->kind == &posix_regular_kind ? 0 : -EINVAL;
}

POSIX_CALL(chroot, POSIX_WITH_PATH(AT_FDCWD, a, 0, change_root(file)));
POSIX_CALL(sync_file_range, POSIX_WITH(posix_get((int)a), synchronize_range(it, b, c, d)));
POSIX_CALL(readahead, POSIX_WITH(posix_get((int)a), read_ahead(it)));

/* As in a container, root has no say over mounts. */
POSIX_CALL(mount, -EPERM);
POSIX_CALL(umount2, -EPERM);
POSIX_CALL(pivot_root, -EPERM);
POSIX_CALL(swapon, -EPERM);
POSIX_CALL(swapoff, -EPERM);
POSIX_CALL(name_to_handle_at, -EOPNOTSUPP);
POSIX_CALL(open_by_handle_at, -EPERM);
