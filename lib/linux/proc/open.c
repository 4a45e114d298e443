/* An open file of /proc or /sys. A read from its start writes it afresh. */
#include <errno.h>
#include <unistd.h>

#include "layout.h"
#include "lib/posix/files/open_file.h"

enum {
    LONGEST_CHANGE = 127,
};

struct open_text {
    struct description description;
    struct inode *file; /* with a reference */
    struct text text;
};

static struct open_text *open_text_of(struct description *description)
{
    return CONTAINER_OF(description, struct open_text, description);
}

static long read_text(struct description *description, struct transfer *into, int64_t *position)
{
    struct open_text *self = open_text_of(description);

    if (!*position || !self->text.bytes || self->text.lacks_memory) {
        self->text.length = 0;
        self->text.lacks_memory = false;
        const long status = proc_write(self->file, &self->text);

        if (status < 0)
            return status;
    }
    if ((uint64_t)*position >= self->text.length)
        return 0;
    const size_t ahead = self->text.length - *position;
    const size_t bytes = into->left < ahead ? into->left : ahead;

    if (posix_give(into, self->text.bytes + *position, bytes) < 0)
        return -EFAULT;
    *position += (int64_t)bytes;
    return (long)bytes;
}

static long write_text(struct description *description, struct transfer *from, int64_t *position)
{
    const struct inode *file = open_text_of(description)->file;
    const size_t offered = from->left;
    char text[LONGEST_CHANGE + 1] = "";
    struct subject subject;

    (void)position;
    if (posix_take(from, text, offered < LONGEST_CHANGE ? offered : LONGEST_CHANGE) < 0)
        return -EFAULT;
    const long status =
        proc_find_subject(file, &subject) ? proc_node_of(file)->change(&subject, text) : -ESRCH;

    return status < 0 ? status : (long)offered;
}

static long seek_text(struct description *self, int64_t offset, int whence)
{
    if (whence != SEEK_SET && whence != SEEK_CUR)
        return -EINVAL;
    return posix_move_position(self, whence == SEEK_CUR ? self->position : 0, offset);
}

static void describe_text(struct description *self, struct stat *status)
{
    posix_describe_inode(open_text_of(self)->file, status);
}

static void release_text(struct description *description)
{
    struct open_text *self = open_text_of(description);

    posix_put_inode(self->file);
    posix_free(self->text.bytes);
    posix_free(self);
}

static const struct description_kind TEXT = {
    .read = read_text,
    .write = write_text,
    .seek = seek_text,
    .describe = describe_text,
    .release = release_text,
};

long proc_open(struct inode *file, int flags, struct description **opened)
{
    if (flags & POSIX_ACCESS_MODE && !proc_node_of(file)->change)
        return -EACCES;
    struct open_text *self = posix_allocate(sizeof(*self));

    if (!self)
        return -ENOMEM;
    self->description = posix_description(&TEXT, flags);
    self->file = posix_hold_inode(file);
    *opened = &self->description;
    return 0;
}
