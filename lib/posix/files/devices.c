/* An open /dev/null, /dev/zero, /dev/full, /dev/random or /dev/urandom. */
#include <errno.h>

#include "lib/posix/core/platform.h"
#include "open_file.h"
#include "store/root.h"

static long give_random(struct transfer *into)
{
    char bytes[256];
    const size_t step = into->left < sizeof(bytes) ? into->left : sizeof(bytes);

    posix_random(bytes, step);
    return posix_give(into, bytes, step);
}

static long give_zeros(struct transfer *into)
{
    return posix_give_zeros(into, into->left < POSIX_PAGE_BYTES ? into->left : POSIX_PAGE_BYTES);
}

static long read_device(struct description *self, struct transfer *into, int64_t *position)
{
    const dev_t device = posix_opened(self)->device;
    const long wanted = (long)into->left;

    (void)position;
    if (device == DEVICE_NULL)
        return 0;
    while (into->left) {
        const long done = wanted - (long)into->left;

        if ((device == DEVICE_ZERO || device == DEVICE_FULL ? give_zeros : give_random)(into) < 0)
            return done ? done : -EFAULT;
        posix_give_way();
    }
    return wanted;
}

static long write_device(struct description *self, struct transfer *from, int64_t *position)
{
    const long offered = (long)from->left;

    (void)position;
    if (posix_opened(self)->device == DEVICE_FULL)
        return -ENOSPC;
    return posix_skip(from, offered) < 0 ? -EFAULT : offered;
}

static long seek_device(struct description *self, int64_t offset, int whence)
{
    (void)self, (void)offset, (void)whence;
    return 0;
}

const struct description_kind posix_device_kind = {
    POSIX_FILE_FUNCTIONS,
    .read = read_device,
    .write = write_device,
    .seek = seek_device,
};
