/* What can be done with any descriptor. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "steps.h"

enum {
    CLOSE_RANGE_MARKS = 4,
    LONG_AGO = 1000000000, /* steps set only times before it */
};

static void note_time(const char *what, struct timespec time)
{
    note(what, time.tv_sec < LONG_AGO ? time.tv_sec * 1000000000 + time.tv_nsec : -1);
}

void note_status(const struct stat *status)
{
    mode_t mode = status->st_mode;

    note("mode", mode);
    if (S_ISCHR(mode))
        note("device", (long)status->st_rdev);
    /* The machine's root owns devices and the inode that eventfd and its kin share. */
    if (S_ISCHR(mode) || !(mode & S_IFMT))
        return;
    note("links", (long)status->st_nlink);
    note("user", status->st_uid);
    note("group", status->st_gid);
    if (!S_ISDIR(mode))
        note("size", status->st_size);
    if (S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode))
        note_time("modified", status->st_mtim);
}

static void describe(void)
{
    struct stat status = {0};

    if (CALL(fstat, some(ANY), RARELY(NULL, &status)) == 0)
        note_status(&status);
}

static void close_one(void)
{
    close_descriptor(some(ANY));
}

static void close_several(void)
{
    long first = FIRST_DESCRIPTOR + 1 + below(DESCRIPTORS), last = first + PICK(-1, 0, 1, 2);
    long flags = PICK(0, CLOSE_RANGE_MARKS, CLOSE_RANGE_MARKS, 1);

    if (CALL(close_range, first, last, flags) == 0 && flags == 0)
        for (long each = first; each <= last && each < DESCRIPTORS; each++)
            kinds[each] = 0;
}

static void duplicate(void)
{
    int from = some(ANY);
    long to = RARELY(PICK(-1, INT32_MAX), FIRST_DESCRIPTOR + below(DESCRIPTORS));

    switch (below(4)) {
    case 0:
        adopt(CALL(dup, from), kind_of(from));
        break;
    case 1:
        adopt(CALL(dup2, from, to), kind_of(from));
        break;
    case 2:
        adopt(CALL(dup3, from, to, RARELY(O_NONBLOCK, MAYBE(2, O_CLOEXEC))), kind_of(from));
        break;
    default:
        adopt(CALL(fcntl, from, PICK(F_DUPFD, F_DUPFD_CLOEXEC), to), kind_of(from));
    }
}

static void change_flags(void)
{
    int descriptor = some(ANY);

    switch (below(4)) {
    case 0:
        CALL(fcntl, descriptor, F_SETFD, below(4));
        break;
    case 1:
        CALL(ioctl, descriptor, PICK(FIOCLEX, FIONCLEX));
        break;
    case 2:
        CALL(fcntl, descriptor, F_SETFL, O_NONBLOCK | PICK(0, O_APPEND, O_RDWR, O_TRUNC | O_SYNC));
        break;
    default:
        CALL(fcntl, descriptor, PICK(F_GETPIPE_SZ, 999));
    }
    CALL(fcntl, descriptor, F_GETFL);
    CALL(fcntl, descriptor, F_GETFD);
}

static void count_unread(void)
{
    int descriptor = some(ANY), bytes = -1;

    /* Linux 6.9 gave epoll requests of its own, and another error for the rest. */
    if (kind_of(descriptor) == SETS)
        return;
    if (one_in(8))
        CALL(ioctl, descriptor, TIOCGWINSZ, room);
    else if (CALL(ioctl, descriptor, FIONREAD, RARELY(NULL, &bytes)) == 0)
        note("bytes", bytes);
}

const struct action descriptor_steps[] = {
    {describe, 2},
    {close_one, 7},
    {close_several, 1},
    {duplicate, 3},
    {change_flags, 2},
    {count_unread, 3},
    {0},
};
