/* open and memfd_create. */
#include <sys/mman.h>
#include <unistd.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "names.h"
#include "open_file.h"
#include "store/root.h"
#include "walk.h"

/* The C libraries' own names for the first three differ from the kernel's. */
enum {
    ACCESS_MODE = 3,
    LARGE_FILE = 0100000,
    TEMPORARY = O_TMPFILE & ~O_DIRECTORY,
    FLAGS_WITH_PATH = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    LASTING_FLAGS = ACCESS_MODE | FLAGS_WITH_PATH | O_APPEND | O_NONBLOCK | O_SYNC | O_ASYNC |
                    O_DIRECT | LARGE_FILE | O_NOATIME | TEMPORARY,
    MAX_MEMORY_FILE_NAME = 249,
};

/* What an open takes before it changes anything. */
struct opening {
    int flags;
    struct open_file *file; /* NULL once it is used */
    struct description *opened;
};

static long open_as(struct opening *opening, const struct description_kind *kind,
                    struct inode *inode)
{
    *opening->file = (struct open_file){posix_description(kind, opening->flags & LASTING_FLAGS),
                                        posix_hold_inode(inode)};
    opening->opened = &opening->file->description;
    opening->file = NULL;
    return 0;
}

static void describe_fifo(struct fifo *fifo, struct stat *status)
{
    posix_describe_inode(CONTAINER_OF(fifo, struct inode, fifo), status);
}

static void release_fifo(struct fifo *fifo)
{
    posix_put_inode(CONTAINER_OF(fifo, struct inode, fifo));
}

static long open_fifo(struct opening *opening, struct inode *inode)
{
    inode->fifo.describe = describe_fifo;
    inode->fifo.release = release_fifo;
    return posix_open_fifo(&posix_hold_inode(inode)->fifo, opening->flags & LASTING_FLAGS,
                           &opening->opened);
}

static long open_console(struct opening *opening)
{
    opening->opened = posix_new_console(opening->flags & LASTING_FLAGS);
    return opening->opened ? 0 : -ENOMEM;
}

/* Through /dev/fd. A pipe's end is shared, as by dup. */
static long open_foreign(struct opening *opening, struct description *foreign)
{
    struct stat status;

    posix_describe(foreign, &status);
    if (S_ISCHR(status.st_mode))
        return open_console(opening);
    if (!S_ISFIFO(status.st_mode))
        return -ENXIO;
    if ((foreign->flags ^ opening->flags) & ACCESS_MODE)
        return -EACCES;
    posix_hold(foreign);
    opening->opened = foreign;
    return 0;
}

static long open_existing(struct opening *opening, struct inode *inode)
{
    const int flags = opening->flags, mode = flags & ACCESS_MODE;
    const int access = (mode != O_WRONLY ? R_OK : 0) | (mode || flags & O_TRUNC ? W_OK : 0);

    if (flags & O_DIRECTORY && !S_ISDIR(inode->mode))
        return -ENOTDIR;
    if (flags & O_PATH)
        return open_as(opening, &posix_path_kind, inode);
    if (S_ISLNK(inode->mode))
        return -ELOOP;
    if (S_ISDIR(inode->mode) && (access & W_OK || flags & O_CREAT))
        return -EISDIR;
    if (posix_may(inode, access) < 0)
        return -EACCES;
    if (S_ISSOCK(inode->mode))
        return -ENXIO;
    if (S_ISREG(inode->mode)) {
        const long status = flags & O_TRUNC ? posix_truncate(inode, 0) : 0;

        return status < 0 ? status : open_as(opening, &posix_regular_kind, inode);
    }
    if (flags & O_DIRECT)
        return -EINVAL;
    if (S_ISDIR(inode->mode))
        return open_as(opening, &posix_folder_kind, inode);
    if (S_ISFIFO(inode->mode))
        return open_fifo(opening, inode);
    if (posix_is_foreign(inode))
        return open_foreign(opening, inode->foreign);
    return inode->device == DEVICE_TTY || inode->device == DEVICE_CONSOLE
               ? open_console(opening)
               : open_as(opening, &posix_device_kind, inode);
}

static long open_or_create(struct opening *opening, struct place *place, mode_t mode)
{
    struct slot *slot = &place->slot;

    for (;;) {
        if (place->has_last_slash && place->ending == ENDS_IN_NAME)
            return -EISDIR;
        long status = posix_look_at_end(place);

        if (status < 0)
            return status;
        if (!slot->inode) {
            status = posix_create(slot, mode, NULL);
            return status < 0 ? status : open_as(opening, &posix_regular_kind, slot->inode);
        }
        if (opening->flags & O_EXCL)
            return -EEXIST;
        if (!S_ISLNK(slot->inode->mode) || opening->flags & O_NOFOLLOW)
            return open_existing(opening, slot->inode);
        status = posix_follow(place);
        if (status < 0)
            return status;
    }
}

static long open_nameless(struct opening *opening, mode_t mode, uint8_t seals, bool is_linkable)
{
    struct inode *file = posix_new_inode(mode, NULL);

    if (!file)
        return -ENOSPC;
    file->content.seals = seals;
    file->is_linkable = is_linkable;
    open_as(opening, &posix_regular_kind, file);
    posix_put_inode(file);
    return 0;
}

static long open_place(struct opening *opening, struct place *place, int at, mode_t mode)
{
    long status = posix_walk(place, at);

    if (status == 0 && opening->flags & O_CREAT)
        return open_or_create(opening, place, mode);
    if (status == 0)
        status = posix_arrive(place, !(opening->flags & O_NOFOLLOW));
    if (status < 0)
        return status;
    if (!(opening->flags & TEMPORARY))
        return open_existing(opening, place->slot.inode);
    if (!S_ISDIR(place->slot.inode->mode))
        return -ENOTDIR;
    if (posix_may(place->slot.inode, W_OK | X_OK) < 0)
        return -EACCES;
    return open_nameless(opening, mode & ~posix_current()->umask, F_SEAL_SEAL,
                         !(opening->flags & O_EXCL));
}

/* Returns the descriptor, or an error. */
static long begin(struct opening *opening, int flags)
{
    const long descriptor = posix_reserve_descriptor(0);

    *opening = (struct opening){.flags = flags};
    if (descriptor < 0 || (opening->file = posix_allocate(sizeof(struct open_file))))
        return descriptor;
    posix_abandon_descriptor((int)descriptor);
    return -ENOMEM;
}

static long finish(struct opening *opening, int descriptor, long status)
{
    posix_free(opening->file);
    if (status == 0)
        return posix_fill_descriptor(descriptor, opening->opened, opening->flags);
    posix_abandon_descriptor(descriptor);
    return status;
}

static long open_at(int at, const char *callers, int flags, mode_t mode)
{
    struct place place = {0};
    struct opening opening;

    flags = flags & O_PATH ? flags & FLAGS_WITH_PATH : flags | LARGE_FILE;
    if (flags & O_SYNC & ~O_DSYNC)
        flags |= O_DSYNC;
    if ((flags & O_CREAT && flags & O_DIRECTORY) ||
        (flags & TEMPORARY && !(flags & O_DIRECTORY && flags & ACCESS_MODE)))
        return -EINVAL;
    long result = posix_load_path(&place, callers, 0);

    if (result >= 0)
        result = begin(&opening, flags);
    if (result >= 0)
        result = finish(&opening, (int)result,
                        open_place(&opening, &place, at, S_IFREG | (mode & POSIX_PERMISSIONS)));
    posix_leave(&place);
    return result;
}

static long open_memory_file(const char *callers, unsigned flags)
{
    char name[MAX_MEMORY_FILE_NAME + 1];
    struct opening opening;

    if (flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING))
        return -EINVAL;
    long result = posix_copy_string_in(name, callers, sizeof(name));

    if (result < 0)
        return result == -ENAMETOOLONG ? -EINVAL : result;
    result = begin(&opening, O_RDWR | LARGE_FILE | (flags & MFD_CLOEXEC ? O_CLOEXEC : 0));
    if (result < 0)
        return result;
    return finish(&opening, (int)result,
                  open_nameless(&opening, S_IFREG | 0777,
                                flags & MFD_ALLOW_SEALING ? 0 : F_SEAL_SEAL, false));
}

POSIX_CALL(open, open_at(AT_FDCWD, (char *)a, (int)b, c));
POSIX_CALL(openat, open_at((int)a, (char *)b, (int)c, d));
POSIX_CALL(creat, open_at(AT_FDCWD, (char *)a, O_CREAT | O_WRONLY | O_TRUNC, b));
POSIX_CALL(memfd_create, open_memory_file((char *)a, b));
