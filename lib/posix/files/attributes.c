/* The calls that change a file's mode, owner or times. */
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#include "extension.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/times.h"
#include "walk.h"

enum {
    PATH_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
};

static long begin_change(struct inode *file, bool is_allowed)
{
    if (!is_allowed || posix_is_foreign(file) || file->generator)
        return -EPERM;
    if (posix_keep(file) < 0)
        return -ENOSPC;
    posix_note_change(file);
    posix_notice(file, IN_ATTRIB);
    return 0;
}

static long set_mode(struct inode *file, mode_t mode)
{
    const long status = S_ISLNK(file->mode) ? -EOPNOTSUPP : begin_change(file, posix_owns(file));

    if (!posix_may_run_as_group(file))
        mode &= ~S_ISGID;
    if (status == 0)
        file->mode = (file->mode & S_IFMT) | (mode & POSIX_PERMISSIONS);
    return status;
}

static bool may_give_away(const struct inode *file, uid_t user, gid_t group)
{
    if (posix_has_power(POWER_TO_GIVE_AWAY))
        return true;
    if (file->user != posix_current()->user)
        return user == (uid_t)-1 && group == (gid_t)-1 &&
               (S_ISDIR(file->mode) || !(file->mode & (S_ISUID | S_ISGID)));
    return (user == (uid_t)-1 || user == file->user) &&
           (group == (gid_t)-1 || group == file->group || posix_is_in_group(group));
}

static long set_owner(struct inode *file, uid_t user, gid_t group)
{
    const bool is_allowed = may_give_away(file, user, group);

    /* A pipe or a socket belongs to whoever has it. */
    if (posix_is_foreign(file))
        return is_allowed ? 0 : -EPERM;
    const long status = begin_change(file, is_allowed);

    if (status < 0)
        return status;
    if (!S_ISDIR(file->mode))
        posix_drop_privileges(file);
    file->user = user == (uid_t)-1 ? file->user : user;
    file->group = group == (gid_t)-1 ? file->group : group;
    return 0;
}

static bool is_valid(struct timespec time)
{
    return time.tv_nsec == UTIME_NOW || time.tv_nsec == UTIME_OMIT ||
           (time.tv_nsec >= 0 && time.tv_nsec < POSIX_SECOND);
}

static void set_time(struct timespec *time, struct timespec wanted, struct timespec now)
{
    if (wanted.tv_nsec != UTIME_OMIT)
        *time = wanted.tv_nsec == UTIME_NOW ? now : wanted;
}

static long set_times(struct inode *file, const struct timespec times[2])
{
    const bool touches = times[0].tv_nsec == UTIME_NOW && times[1].tv_nsec == UTIME_NOW;

    if (!is_valid(times[0]) || !is_valid(times[1]))
        return -EINVAL;
    if (touches && !posix_owns(file) && posix_may(file, W_OK) < 0)
        return -EACCES;
    const long status = begin_change(file, touches || posix_owns(file));

    if (status == 0) {
        set_time(&file->accessed, times[0], file->changed);
        set_time(&file->modified, times[1], file->changed);
    }
    return status;
}

/* No times stand for now, and no path for the descriptor itself. */
static long set_times_at(int at, const char *path, const struct timespec times[2], int flags)
{
    static const struct timespec now[2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};

    times = times ? times : now;
    if (!path && at != AT_FDCWD)
        return flags ? -EINVAL : POSIX_WITH_OPEN(at, set_times(file, times));
    return flags & ~PATH_FLAGS ? -EINVAL : POSIX_WITH_PATH(at, path, flags, set_times(file, times));
}

static long set_nanoseconds(int at, const char *path, const struct timespec *callers, int flags)
{
    struct timespec times[2];

    if (!callers)
        return set_times_at(at, path, NULL, flags);
    if (posix_copy_in(times, callers, sizeof(times)) < 0)
        return -EFAULT;
    return times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT
               ? 0
               : set_times_at(at, path, times, flags);
}

static long set_microseconds(int at, const char *path, const struct timeval *callers)
{
    struct timeval given[2];
    struct timespec times[2];

    if (!callers)
        return set_times_at(at, path, NULL, 0);
    if (posix_copy_in(given, callers, sizeof(given)) < 0)
        return -EFAULT;
    for (int i = 0; i < 2; i++) {
        if (given[i].tv_usec < 0 || given[i].tv_usec >= POSIX_SECOND / POSIX_MICROSECOND)
            return -EINVAL;
        times[i] = (struct timespec){given[i].tv_sec, given[i].tv_usec * POSIX_MICROSECOND};
    }
    return set_times_at(at, path, times, 0);
}

static long set_seconds(const char *path, const struct utimbuf *callers)
{
    struct utimbuf given;

    if (!callers)
        return set_times_at(AT_FDCWD, path, NULL, 0);
    if (posix_copy_in(&given, callers, sizeof(given)) < 0)
        return -EFAULT;
    return set_times_at(AT_FDCWD, path, (struct timespec[]){{given.actime, 0}, {given.modtime, 0}},
                        0);
}

POSIX_CALL(chmod, POSIX_WITH_PATH(AT_FDCWD, a, 0, set_mode(file, b)));
POSIX_CALL(fchmod, POSIX_WITH_OPEN(a, set_mode(file, b)));
POSIX_CALL(fchmodat, POSIX_WITH_PATH(a, b, 0, set_mode(file, c)));
POSIX_CALL(chown, POSIX_WITH_PATH(AT_FDCWD, a, 0, set_owner(file, b, c)));
POSIX_CALL(lchown, POSIX_WITH_PATH(AT_FDCWD, a, AT_SYMLINK_NOFOLLOW, set_owner(file, b, c)));
POSIX_CALL(fchown, POSIX_WITH_OPEN(a, set_owner(file, b, c)));
POSIX_CALL(fchownat,
           (int)e & ~PATH_FLAGS ? -EINVAL : POSIX_WITH_PATH(a, b, e, set_owner(file, c, d)));
POSIX_CALL(utimensat, set_nanoseconds((int)a, (char *)b, (struct timespec *)c, (int)d));
POSIX_CALL(futimesat, set_microseconds((int)a, (char *)b, (struct timeval *)c));
POSIX_CALL(utimes, set_microseconds(AT_FDCWD, (char *)a, (struct timeval *)b));
POSIX_CALL(utime, set_seconds((char *)a, (struct utimbuf *)b));
