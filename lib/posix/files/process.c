/* What the file system keeps for a process: its working folder and its umask. */
#include "lib/posix/core/process.h"

#include <unistd.h>

#include "lib/posix/core/calls.h"
#include "store/root.h"
#include "walk.h"

static long enter(struct inode *folder)
{
    struct inode *former = posix_current()->folder;

    if (!S_ISDIR(folder->mode))
        return -ENOTDIR;
    if (posix_may(folder, X_OK) < 0)
        return -EACCES;
    posix_current()->folder = posix_hold_inode(folder);
    posix_put_inode(former);
    return 0;
}

static long give_working_folder(char *callers, size_t room)
{
    const struct inode *folder = posix_current()->folder, *root = posix_current()->root;

    if ((folder && !posix_has_name(folder)) ||
        (root && !posix_lies_in(folder ? folder : posix_root(), root)))
        return -ENOENT;
    const size_t bytes = posix_path_bytes(folder);

    if (bytes > POSIX_MAX_PATH || bytes > room)
        return bytes > POSIX_MAX_PATH ? -ENAMETOOLONG : -ERANGE;
    return posix_write_path(folder, callers, posix_copy_out) < 0 ? -EFAULT : (long)bytes;
}

static long swap_umask(mode_t mask)
{
    const mode_t former = posix_current()->umask;

    posix_current()->umask = mask & 0777;
    return former;
}

POSIX_CALL(chdir, POSIX_WITH_PATH(AT_FDCWD, a, 0, enter(file)));
POSIX_CALL(fchdir, POSIX_WITH_FOUND(posix_find_open((int)a, true, &file), enter(file)));
POSIX_CALL(getcwd, give_working_folder((char *)a, b));
POSIX_CALL(umask, swap_umask(a));
