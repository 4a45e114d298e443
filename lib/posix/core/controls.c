/* fstat, fcntl and ioctl, as far as they are the same for every kind of description. */
#include <sys/ioctl.h>

#include "calls.h"
#include "extensions.h"
#include "platform.h"
#include "process.h"

enum {
    CHANGEABLE_FLAGS = O_APPEND | O_NONBLOCK | O_NOATIME | O_DIRECT,
};

POSIX_FALLBACK long posix_toggle_async(struct description *description, int descriptor)
{
    (void)description, (void)descriptor;
    return -EINVAL;
}

POSIX_FALLBACK long posix_control_owner(struct description *description, int command, long argument)
{
    (void)description, (void)command, (void)argument;
    return -EINVAL;
}

static long describe(struct description *description, struct stat *callers)
{
    struct stat status;

    posix_describe(description, &status);
    return posix_copy_out(callers, &status, sizeof status);
}

/* No pipe has packets. On files, O_DIRECT and O_ASYNC change nothing. */
static long set_flags(struct description *description, int descriptor, int flags)
{
    if (flags & O_DIRECT && description->kind->poll)
        return -EINVAL;
    if ((flags ^ description->flags) & O_ASYNC && description->kind->poll) {
        const long status = posix_toggle_async(description, descriptor);

        if (status < 0)
            return status;
    }
    description->flags = (description->flags & ~CHANGEABLE_FLAGS) | (flags & CHANGEABLE_FLAGS);
    return 0;
}

static long control(struct description *description, int descriptor, int command, long argument)
{
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((unsigned)argument >= posix_current()->descriptor_limit)
            return -EINVAL;
        posix_hold(description);
        return posix_install_from((int)argument, description, command == F_DUPFD ? 0 : O_CLOEXEC);
    case F_GETFD:
        return posix_closes_on_exec(descriptor) ? FD_CLOEXEC : 0;
    case F_SETFD:
        posix_set_close_on_exec(descriptor, argument & FD_CLOEXEC);
        return 0;
    case F_GETFL:
        return description->flags;
    default:
        break;
    }
    if (description->flags & O_PATH)
        return -EBADF;
    if (command == F_SETFL)
        return set_flags(description, descriptor, (int)argument);
    if ((command >= F_SETOWN && command <= F_GETSIG) || command == F_SETOWN_EX ||
        command == F_GETOWN_EX)
        return posix_control_owner(description, command, argument);
    if (description->kind->fcntl)
        return description->kind->fcntl(description, command, argument);
    return command == F_GETPIPE_SZ || command == F_SETPIPE_SZ ? -EBADF : -EINVAL;
}

static long set_flag(struct description *description, int descriptor, int flag, const int *callers)
{
    int is_on;

    if (posix_copy_in(&is_on, callers, sizeof is_on) < 0)
        return -EFAULT;
    return set_flags(description, descriptor,
                     is_on ? description->flags | flag : description->flags & ~flag);
}

static long request(struct description *description, int descriptor, unsigned code, void *callers)
{
    switch (code) {
    case FIOCLEX:
    case FIONCLEX:
        posix_set_close_on_exec(descriptor, code == FIOCLEX);
        return 0;
    case FIONBIO:
        return set_flag(description, descriptor, O_NONBLOCK, callers);
    case FIOASYNC:
        return set_flag(description, descriptor, O_ASYNC, callers);
    default:
        return description->kind->ioctl ? description->kind->ioctl(description, code, callers)
                                        : -ENOTTY;
    }
}

POSIX_CALL(fstat, POSIX_WITH(posix_get_any((int)a), describe(it, (struct stat *)b)));
POSIX_CALL(fcntl, POSIX_WITH(posix_get_any((int)a), control(it, (int)a, (int)b, c)));
POSIX_CALL(ioctl, POSIX_WITH(posix_get((int)a), request(it, (int)a, b, (void *)c)));
