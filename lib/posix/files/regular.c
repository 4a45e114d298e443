/* An open regular file, and the calls that change a file's size or copy its bytes. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "extension.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "open_file.h"
#include "store/content.h"
#include "walk.h"

enum {
    WRITE_SEALS = F_SEAL_WRITE | F_SEAL_FUTURE_WRITE,
    /* Modes of fallocate that Linux knows and tmpfs lacks. */
    COLLAPSE_RANGE = 0x08,
    ZERO_RANGE = 0x10,
    INSERT_RANGE = 0x20,
    UNSHARE_RANGE = 0x40,
};

static bool overflows(int64_t offset, uint64_t bytes)
{
    return bytes > (uint64_t)(INT64_MAX - offset);
}

static void note_write(struct inode *file)
{
    posix_note_modification(file);
    if (file->mode & (S_ISUID | S_ISGID) && !posix_has_power(POWER_TO_KEEP_SETUID))
        posix_drop_privileges(file);
    posix_notice(file, IN_MODIFY);
}

static uint64_t size_limit(void)
{
    return posix_extension ? posix_extension->size_limit() : UINT64_MAX;
}

static long refuse_size(void)
{
    posix_extension->exceed_size_limit();
    return -EFBIG;
}

static long read_latched(struct description *self, struct transfer *into, int64_t *position)
{
    const long done = posix_read_content(posix_opened(self), *position, into);

    if (done > 0) {
        *position += done;
        posix_notice(posix_opened(self), IN_ACCESS);
    }
    if (!(self->flags & O_NOATIME))
        posix_note_access(posix_opened(self));
    return done;
}

static long write_latched(struct description *self, struct transfer *from, int64_t *position)
{
    struct inode *file = posix_opened(self);
    const int64_t start = self->flags & O_APPEND ? file->size : *position;

    if (!from->left)
        return 0;
    const uint64_t limit = size_limit();

    if ((uint64_t)start >= limit)
        return refuse_size();
    if (start == INT64_MAX)
        return -EFBIG;
    if (from->left > limit - start)
        from->left = limit - start;
    if (file->content.seals & WRITE_SEALS ||
        (file->content.seals & F_SEAL_GROW && start + from->left > (uint64_t)file->size))
        return -EPERM;
    const long done = posix_keep(file) < 0 ? -ENOSPC : posix_write_content(file, start, from);

    if (done > 0) {
        *position = start + done;
        note_write(file);
    }
    return done;
}

static long seek_latched(struct description *self, int64_t offset, int whence)
{
    const struct inode *file = posix_opened(self);

    switch (whence) {
    case SEEK_SET:
        return posix_move_position(self, 0, offset);
    case SEEK_CUR:
        return posix_move_position(self, self->position, offset);
    case SEEK_END:
        return posix_move_position(self, file->size, offset);
    case SEEK_DATA:
    case SEEK_HOLE:
        if (offset < 0 || offset >= file->size)
            return -ENXIO;
        offset = posix_seek_content(file, offset, whence == SEEK_DATA);
        return whence == SEEK_DATA && offset == file->size ? -ENXIO
                                                           : posix_move_position(self, 0, offset);
    default:
        return -EINVAL;
    }
}

static long read_file(struct description *self, struct transfer *into, int64_t *position)
{
    return POSIX_LATCHED(posix_opened(self), read_latched(self, into, position));
}

static long write_file(struct description *self, struct transfer *from, int64_t *position)
{
    return POSIX_LATCHED(posix_opened(self), write_latched(self, from, position));
}

static long seek_file(struct description *self, int64_t offset, int whence)
{
    return POSIX_LATCHED(posix_opened(self), seek_latched(self, offset, whence));
}

static long ask_file(struct description *self, unsigned request, void *callers)
{
    const int ahead = (int)(posix_opened(self)->size - self->position);

    return request == FIONREAD ? posix_copy_out(callers, &ahead, sizeof(ahead)) : -ENOTTY;
}

const struct description_kind posix_regular_kind = {
    POSIX_FILE_FUNCTIONS, .read = read_file, .write = write_file,
    .seek = seek_file,    .ioctl = ask_file,
};

static long truncate_latched(struct inode *file, int64_t size)
{
    if (file->content.writers < 0)
        return -ETXTBSY;
    if (size != file->size &&
        file->content.seals & (size < file->size ? F_SEAL_SHRINK : F_SEAL_GROW))
        return -EPERM;
    if (size > file->size && (uint64_t)size > size_limit())
        return refuse_size();
    if (posix_keep(file) < 0 || posix_resize(file, size) < 0)
        return -ENOSPC;
    note_write(file);
    return 0;
}

long posix_truncate(struct inode *file, int64_t size)
{
    return POSIX_LATCHED(file, truncate_latched(file, size));
}

static long truncate_named(struct inode *file, int64_t size)
{
    if (!S_ISREG(file->mode) || file->generator)
        return S_ISDIR(file->mode) ? -EISDIR : -EINVAL;
    return posix_may(file, W_OK) < 0 ? -EACCES : posix_truncate(file, size);
}

static long truncate_open(struct description *description, int64_t size)
{
    return description->kind == &posix_regular_kind && posix_is_for_writing(description)
               ? posix_truncate(posix_opened(description), size)
               : -EINVAL;
}

static mode_t type_of(struct description *description)
{
    struct stat status;

    posix_describe(description, &status);
    return status.st_mode & S_IFMT;
}

static bool is_known_mode(int mode)
{
    const int operation = mode & ~FALLOC_FL_KEEP_SIZE;

    return !operation || operation == ZERO_RANGE || operation == UNSHARE_RANGE ||
           mode == (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE) || mode == COLLAPSE_RANGE ||
           mode == INSERT_RANGE;
}

static long allocate_in(struct inode *file, int mode, int64_t start, int64_t end)
{
    const bool punches = mode & FALLOC_FL_PUNCH_HOLE;

    if (mode & ~(FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE))
        return -EOPNOTSUPP;
    if (file->content.seals & (punches ? WRITE_SEALS : end > file->size ? F_SEAL_GROW : 0))
        return -EPERM;
    if (!punches && end > file->size && (uint64_t)end > size_limit())
        return refuse_size();
    if (posix_keep(file) < 0 ||
        (punches ? posix_punch_hole : posix_allocate_range)(file, start, end) < 0 ||
        (!mode && end > file->size && posix_resize(file, end) < 0))
        return -ENOSPC;
    note_write(file);
    return 0;
}

static long allocate(struct description *description, int mode, int64_t offset, int64_t length)
{
    const mode_t type = type_of(description);

    if (offset < 0 || length <= 0)
        return -EINVAL;
    if (!is_known_mode(mode))
        return -EOPNOTSUPP;
    if (!posix_is_for_writing(description))
        return -EBADF;
    if (description->kind != &posix_regular_kind)
        return type == S_IFIFO ? -ESPIPE : -ENODEV;
    return overflows(offset, length) ? -EFBIG
                                     : POSIX_LATCHED(posix_opened(description),
                                                     allocate_in(posix_opened(description), mode,
                                                                 offset, offset + length));
}

/* One side of copy_file_range. */
struct side {
    struct description *description;
    int64_t *callers;
    int64_t offset;
};

static long copy_bytes(struct side *from, struct side *to, uint64_t bytes)
{
    char buffer[512];
    uint64_t done = 0;

    while (done < bytes) {
        const size_t step = bytes - done < sizeof(buffer) ? bytes - done : sizeof(buffer);
        struct transfer in = posix_own_transfer(buffer, step);
        const long length = read_file(from->description, &in, &(int64_t){from->offset});
        struct transfer out = posix_own_transfer(buffer, length);
        const long written = write_file(to->description, &out, &to->offset);

        if (written <= 0)
            return done ? (long)done : written;
        from->offset += written;
        done += written;
        posix_give_way();
    }
    return (long)done;
}

static long check_and_copy(struct side *from, struct side *to, uint64_t bytes)
{
    const mode_t source = type_of(from->description), target = type_of(to->description);

    if (source != S_IFREG || target != S_IFREG)
        return source == S_IFDIR || target == S_IFDIR ? -EISDIR : -EINVAL;
    if (!posix_is_for_reading(from->description) || !posix_is_for_writing(to->description) ||
        to->description->flags & O_APPEND)
        return -EBADF;
    if (from->description->kind != &posix_regular_kind ||
        to->description->kind != &posix_regular_kind)
        return -EXDEV;
    if (from->offset + bytes < (uint64_t)from->offset || to->offset + bytes < (uint64_t)to->offset)
        return -EOVERFLOW;
    if (from->offset < 0 || to->offset < 0)
        return -EINVAL;
    if (to->offset == INT64_MAX)
        return -EFBIG;
    const struct inode *file = posix_opened(from->description);
    const uint64_t ahead = from->offset < file->size ? file->size - from->offset : 0;

    bytes = bytes < ahead ? bytes : ahead;
    bytes = overflows(to->offset, bytes) ? (uint64_t)(INT64_MAX - to->offset) : bytes;
    if (file == posix_opened(to->description) && to->offset + bytes > (uint64_t)from->offset &&
        (uint64_t)to->offset < from->offset + bytes)
        return -EINVAL;
    return copy_bytes(from, to, bytes < POSIX_MAX_TRANSFER ? bytes : POSIX_MAX_TRANSFER);
}

static long load_offset(struct side *side)
{
    side->offset = side->description->position;
    return side->callers ? posix_copy_in(&side->offset, side->callers, sizeof(int64_t)) : 0;
}

static long store_offset(const struct side *side)
{
    if (side->callers)
        return posix_copy_out(side->callers, &side->offset, sizeof(int64_t));
    side->description->position = side->offset;
    return 0;
}

static long copy_between(struct side from, struct side to, uint64_t bytes, unsigned flags)
{
    if (load_offset(&from) < 0 || load_offset(&to) < 0)
        return -EFAULT;
    const long done = flags ? -EINVAL : check_and_copy(&from, &to, bytes);

    return done > 0 && (store_offset(&from) < 0 || store_offset(&to) < 0) ? -EFAULT : done;
}

static long copy_range(struct side from, int to, int64_t *callers, uint64_t bytes, unsigned flags)
{
    return POSIX_WITH(posix_get(to),
                      copy_between(from, (struct side){it, callers, 0}, bytes, flags));
}

static long advise(struct description *description, int64_t length, int advice)
{
    if (type_of(description) == S_IFIFO)
        return -ESPIPE;
    return length < 0 || (unsigned)advice > POSIX_FADV_NOREUSE ? -EINVAL : 0;
}

/* As on tmpfs, a file is already where it is kept. */
static long synchronize(const struct description *description)
{
    return description->kind == &posix_regular_kind || description->kind == &posix_folder_kind
               ? 0
               : -EINVAL;
}

POSIX_CALL(truncate, b < 0 ? -EINVAL : POSIX_WITH_PATH(AT_FDCWD, a, 0, truncate_named(file, b)));
POSIX_CALL(ftruncate, b < 0 ? -EINVAL : POSIX_WITH(posix_get((int)a), truncate_open(it, b)));
POSIX_CALL(fallocate, POSIX_WITH(posix_get((int)a), allocate(it, (int)b, c, d)));
POSIX_CALL(copy_file_range,
           POSIX_WITH(posix_get((int)a),
                      copy_range((struct side){it, (int64_t *)b, 0}, (int)c, (int64_t *)d, e, f)));
POSIX_CALL(fadvise64, POSIX_WITH(posix_get((int)a), advise(it, c, (int)d)));
POSIX_CALL(fsync, POSIX_WITH(posix_get((int)a), synchronize(it)));
POSIX_CALL(fdatasync, POSIX_WITH(posix_get((int)a), synchronize(it)));
POSIX_CALL(syncfs, POSIX_WITH(posix_get((int)a), 0));
POSIX_CALL(sync, 0);
