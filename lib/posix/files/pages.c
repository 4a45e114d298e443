#include "pages.h"

#include <errno.h>

#include "lib/posix/core/process.h"
#include "open_file.h"
#include "store/root.h"

static long open_pages(struct description *description, struct inode **file, bool *may_write)
{
    if (!posix_is_for_reading(description))
        return -EACCES;
    *may_write = posix_is_for_writing(description);
    *file = NULL;
    if (description->kind == &posix_device_kind && posix_opened(description)->device == DEVICE_ZERO)
        return 0;
    if (description->kind != &posix_regular_kind)
        return -ENODEV;
    *file = posix_hold_inode(posix_opened(description));
    posix_note_access(*file);
    *may_write &= !((*file)->content.seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE));
    return 0;
}

long posix_pages_open(int descriptor, struct inode **file, bool *may_write)
{
    return POSIX_WITH(posix_get(descriptor), open_pages(it, file, may_write));
}

void posix_pages_hold(struct inode *file)
{
    posix_hold_inode(file);
}

void posix_pages_release(struct inode *file)
{
    posix_put_inode(file);
}

struct list *posix_pages_mappings(struct inode *file)
{
    return &file->content.mappings;
}
