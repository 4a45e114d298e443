#define _GNU_SOURCE
#include "descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <janus/self.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "paging.h"

enum {
    /* Linux's own struct termios, which is shorter than the C library's. */
    TERMINAL_MODES_BYTES = 36,
};

/* The C library's own stay open, for our reports. */
static bool is_closed[STDERR_FILENO + 1];

static bool is_open(int descriptor)
{
    return (unsigned)descriptor <= STDERR_FILENO && !is_closed[descriptor];
}

static bool is_output(int descriptor)
{
    return descriptor != STDIN_FILENO && is_open(descriptor);
}

long descriptors_fail(int descriptor, long error)
{
    return is_open(descriptor) ? error : -EBADF;
}

long descriptors_read(int descriptor)
{
    return descriptor == STDIN_FILENO && is_open(descriptor) ? 0 : -EBADF;
}

long descriptors_write(int descriptor, uint64_t buffer, uint64_t bytes)
{
    if (!is_output(descriptor))
        return -EBADF;
    if (!paging_prepare(buffer, bytes, FLAT_READ))
        return -EFAULT;
    return janus_linux_call(SYS_write, descriptor, (long)buffer, (long)bytes, 0, 0, 0);
}

long descriptors_write_parts(int descriptor, uint64_t parts, uint64_t count)
{
    if (!is_output(descriptor))
        return -EBADF;
    if (count > IOV_MAX)
        return -EINVAL;
    if (!paging_prepare(parts, count * sizeof(struct iovec), FLAT_READ))
        return -EFAULT;
    for (uint64_t i = 0; i < count; i++) {
        const struct iovec *part = (const struct iovec *)parts + i;

        if (part->iov_len > SSIZE_MAX)
            return -EINVAL;
        if (!paging_prepare((uint64_t)part->iov_base, part->iov_len, FLAT_READ))
            return -EFAULT;
    }
    return janus_linux_call(SYS_writev, descriptor, (long)parts, (long)count, 0, 0, 0);
}

long descriptors_close(int descriptor)
{
    if (!is_open(descriptor))
        return -EBADF;
    is_closed[descriptor] = true;
    return 0;
}

/* glibc prints each line at once only if the first of these works, and musl if the second does. */
long descriptors_control(int descriptor, unsigned request, uint64_t argument)
{
    static const char zeros[TERMINAL_MODES_BYTES];

    if (is_output(descriptor) && request == TCGETS)
        return paging_copy_out(argument, zeros, TERMINAL_MODES_BYTES);
    if (is_output(descriptor) && request == TIOCGWINSZ)
        return paging_copy_out(argument, zeros, sizeof(struct winsize));
    return descriptors_fail(descriptor, -ENOTTY);
}

long descriptors_describe(int descriptor, uint64_t status)
{
    if (!is_open(descriptor))
        return -EBADF;
    if (!paging_prepare(status, sizeof(struct stat), FLAT_WRITE))
        return -EFAULT;
    return janus_linux_call(SYS_fstat, descriptor, (long)status, 0, 0, 0, 0);
}

long descriptors_describe_at(int descriptor, uint64_t path, uint64_t status, int flags)
{
    long order = paging_compare_text(path, "");

    if (order < 0)
        return order;
    if (order || descriptor == AT_FDCWD)
        return -ENOSYS;
    return flags & AT_EMPTY_PATH ? descriptors_describe(descriptor, status) : -ENOENT;
}
