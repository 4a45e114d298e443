#include "open_file.h"

#include <errno.h>

#include "extension.h"
#include "lib/posix/core/platform.h"
#include "locks.h"
#include "pages.h"

enum {
    ALL_SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_FUTURE_WRITE,
};

struct inode *posix_inode_of(struct description *description)
{
    struct stat status;

    if (description->kind->release == posix_release_file)
        return posix_opened(description);
    posix_describe(description, &status);
    return status.st_dev - POSIX_FILES_DEVICE < SYSTEM_COUNT ? posix_inode_numbered(status.st_ino)
                                                             : NULL;
}

void posix_describe_file(struct description *self, struct stat *status)
{
    posix_describe_inode(posix_opened(self), status);
}

static long seal(struct inode *file, unsigned seals)
{
    struct content *content = &file->content;

    if (content->seals & F_SEAL_SEAL)
        return -EPERM;
    if (seals & ~content->seals & F_SEAL_WRITE && content->mappings.first &&
        posix_pages_are_writable(file))
        return -EBUSY;
    content->seals |= seals;
    return 0;
}

static long add_seals(struct description *self, unsigned seals)
{
    struct inode *file = posix_opened(self);

    if (!posix_is_for_writing(self))
        return -EPERM;
    if (seals & ~ALL_SEALS || !S_ISREG(file->mode))
        return -EINVAL;
    return POSIX_LATCHED(file, seal(file, seals));
}

long posix_control_file(struct description *self, int command, long argument)
{
    switch (command) {
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return posix_lock_record(self, command, (struct flock *)argument);
    case F_GET_SEALS:
        return S_ISREG(posix_opened(self)->mode) ? posix_opened(self)->content.seals : -EINVAL;
    case F_ADD_SEALS:
        return add_seals(self, argument);
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        return -EBADF;
    default:
        return -EINVAL;
    }
}

void posix_file_closed(struct description *self)
{
    if (!(self->flags & O_PATH))
        posix_drop_locks(posix_opened(self), posix_current());
}

void posix_release_file(struct description *self)
{
    posix_drop_locks(posix_opened(self), self);
    if (!(self->flags & O_PATH))
        posix_notice(posix_opened(self),
                     posix_is_for_writing(self) ? IN_CLOSE_WRITE : IN_CLOSE_NOWRITE);
    if (CONTAINER_OF(self, struct open_file, description)->is_writer)
        posix_opened(self)->content.writers--;
    posix_put_inode(posix_opened(self));
    posix_free(CONTAINER_OF(self, struct open_file, description));
}

long posix_move_position(struct description *self, int64_t base, int64_t offset)
{
    int64_t position;

    if (__builtin_add_overflow(base, offset, &position) || position < 0)
        return -EINVAL;
    self->position = position;
    return position;
}

const struct description_kind posix_path_kind = {POSIX_FILE_FUNCTIONS};
