/* What the file system keeps for a process: its working folder and its umask. */
#include "lib/posix/core/process.h"

#include <string.h>
#include <unistd.h>

#include "lib/posix/core/calls.h"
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

/* It writes from the end backwards, so that it needs no buffer. */
static long give_working_folder(char *callers, size_t room)
{
    const struct inode *start = posix_current()->folder;
    size_t length = 0;

    if (start && !posix_has_name(start))
        return -ENOENT;
    for (const struct inode *each = start; each && each->folder.parent; each = each->folder.parent)
        length += 1 + strlen(each->folder.name);
    const size_t bytes = (length ? length : 1) + 1;

    if (bytes > POSIX_MAX_PATH || bytes > room)
        return bytes > POSIX_MAX_PATH ? -ENAMETOOLONG : -ERANGE;
    if (posix_copy_out(callers, "/", 1) < 0 || posix_copy_out(callers + bytes - 1, "", 1) < 0)
        return -EFAULT;
    for (const struct inode *each = start; each && each->folder.parent;
         each = each->folder.parent) {
        const size_t name_bytes = strlen(each->folder.name);

        length -= 1 + name_bytes;
        if (posix_copy_out(callers + length, "/", 1) < 0 ||
            posix_copy_out(callers + length + 1, each->folder.name, name_bytes) < 0)
            return -EFAULT;
    }
    return (long)bytes;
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
