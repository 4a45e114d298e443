/* open and memfd_create. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "extension.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "names.h"
#include "open_file.h"
#include "store/generated.h"
#include "store/root.h"
#include "walk.h"

/* What an open takes before it changes anything. */
struct opening {
    int flags;
    struct open_file *file; /* NULL once it is used */
    struct description *opened;
    bool leaves_runnable; /* as memfd_create does */
};

static long open_as(struct opening *opening, const struct description_kind *kind,
                    struct inode *inode)
{
    struct open_file *file = opening->file;

    file->description = posix_description(kind, opening->flags & POSIX_LASTING_FLAGS);
    file->inode = posix_hold_inode(inode);
    opening->opened = &file->description;
    file->is_writer = kind == &posix_regular_kind && posix_is_for_writing(opening->opened) &&
                      !opening->leaves_runnable;
    if (file->is_writer)
        inode->content.writers++;
    opening->file = NULL;
    if (kind != &posix_path_kind)
        posix_notice(inode, IN_OPEN);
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
    return posix_open_fifo(&posix_hold_inode(inode)->fifo, opening->flags & POSIX_LASTING_FLAGS,
                           &opening->opened);
}

static long open_console(struct opening *opening)
{
    opening->opened = posix_new_console(opening->flags & POSIX_LASTING_FLAGS);
    return opening->opened ? 0 : -ENOMEM;
}

/* Through /dev/fd. A pipe's end is shared, as by dup. */
static long open_foreign(struct opening *opening, struct description *foreign)
{
    struct stat status;

    posix_describe(foreign, &status);
    if (S_ISCHR(status.st_mode) && status.st_rdev == DEVICE_CONSOLE)
        return open_console(opening);
    if (!S_ISFIFO(status.st_mode) && !S_ISCHR(status.st_mode))
        return -ENXIO;
    if (!(foreign->flags & O_RDWR) && (foreign->flags ^ opening->flags) & POSIX_ACCESS_MODE)
        return -EACCES;
    posix_hold(foreign);
    opening->opened = foreign;
    return 0;
}

static long open_special(struct opening *opening, struct inode *node)
{
    const long status = posix_extension
                            ? posix_extension->open_special(node, opening->flags, &opening->opened)
                            : -ENODEV;

    if (status != -ENODEV)
        return status;
    if (posix_is_foreign(node))
        return open_foreign(opening, node->foreign);
    switch (node->device) {
    case DEVICE_TTY:
    case DEVICE_CONSOLE:
        return open_console(opening);
    case DEVICE_NULL:
    case DEVICE_ZERO:
    case DEVICE_FULL:
    case DEVICE_RANDOM:
    case DEVICE_URANDOM:
        return open_as(opening, &posix_device_kind, node);
    default:
        return -ENXIO;
    }
}

static long open_existing(struct opening *opening, struct inode *inode)
{
    const int flags = opening->flags, mode = flags & POSIX_ACCESS_MODE;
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
    if (flags & O_NOATIME && !posix_owns(inode))
        return -EPERM;
    if (S_ISSOCK(inode->mode) || S_ISBLK(inode->mode))
        return -ENXIO;
    if (S_ISREG(inode->mode) && inode->generator)
        return inode->generator->open(inode, flags & POSIX_LASTING_FLAGS, &opening->opened);
    if (S_ISREG(inode->mode)) {
        long status = flags & O_TRUNC ? posix_truncate(inode, 0) : 0;

        if (access & W_OK && inode->content.writers < 0)
            status = -ETXTBSY;
        return status < 0 ? status : open_as(opening, &posix_regular_kind, inode);
    }
    if (flags & O_DIRECT)
        return -EINVAL;
    if (S_ISDIR(inode->mode))
        return open_as(opening, &posix_folder_kind, inode);
    return S_ISFIFO(inode->mode) ? open_fifo(opening, inode) : open_special(opening, inode);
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
        if (slot->inode->generator)
            return (status = posix_jump(place)) < 0 ? status : open_existing(opening, slot->inode);
        status = posix_follow(place);
        if (status < 0)
            return status;
    }
}

/* `folder` is NULL for memfd_create. /proc shows it as a removed file of that name. */
static long open_nameless(struct opening *opening, struct inode *folder, const char *name,
                          mode_t mode, uint8_t seals)
{
    struct inode *file = posix_new_inode(mode, NULL);

    if (!file)
        return -ENOSPC;
    if (folder)
        posix_inherit(file, folder);
    file->content.seals = seals;
    opening->leaves_runnable = !folder;
    file->is_linkable = folder && !(opening->flags & O_EXCL);
    open_as(opening, &posix_regular_kind, file);
    if (posix_extension) {
        posix_name_inode(file, folder ? folder : posix_root(), name);
        posix_unname_inode(file);
    }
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
    if (!(opening->flags & POSIX_TEMPORARY))
        return open_existing(opening, place->slot.inode);
    if (!S_ISDIR(place->slot.inode->mode))
        return -ENOTDIR;
    if (posix_may(place->slot.inode, W_OK | X_OK) < 0)
        return -EACCES;
    if (place->slot.inode->system != SYSTEM_FILES)
        return -EOPNOTSUPP;
    return open_nameless(opening, place->slot.inode, "#", mode, F_SEAL_SEAL);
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

    flags = flags & O_PATH ? flags & POSIX_FLAGS_WITH_PATH : flags | POSIX_LARGE_FILE;
    if (flags & O_SYNC & ~O_DSYNC)
        flags |= O_DSYNC;
    if ((flags & O_CREAT && flags & O_DIRECTORY) ||
        (flags & POSIX_TEMPORARY && !(flags & O_DIRECTORY && flags & POSIX_ACCESS_MODE)))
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
    char name[POSIX_MAX_NAME + 1] = "memfd:";
    const size_t prefix = strlen(name);
    struct opening opening;

    if (flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING))
        return -EINVAL;
    long result = posix_copy_string_in(name + prefix, callers, sizeof(name) - prefix);

    if (result < 0)
        return result == -ENAMETOOLONG ? -EINVAL : result;
    result = begin(&opening, O_RDWR | POSIX_LARGE_FILE | (flags & MFD_CLOEXEC ? O_CLOEXEC : 0));
    if (result < 0)
        return result;
    return finish(&opening, (int)result,
                  open_nameless(&opening, NULL, name, S_IFREG | 0777,
                                flags & MFD_ALLOW_SEALING ? 0 : F_SEAL_SEAL));
}

POSIX_CALL(open, open_at(AT_FDCWD, (char *)a, (int)b, c));
POSIX_CALL(openat, open_at((int)a, (char *)b, (int)c, d));
POSIX_CALL(creat, open_at(AT_FDCWD, (char *)a, O_CREAT | O_WRONLY | O_TRUNC, b));
POSIX_CALL(memfd_create, open_memory_file((char *)a, b));
