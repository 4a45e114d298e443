/* Paths: opening, folders, links, renaming, permissions and times. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "steps.h"

enum {
    NOBODY = 65534,
    NO_REPLACE = 1,
    EXCHANGE = 2,
    BASIC_STATUS = 0x7ff,
};

/* Linux's statx, as far as it is compared. */
struct long_status {
    uint32_t mask, block_size;
    uint64_t attributes;
    uint32_t links, user, group;
    uint16_t mode;
    uint64_t inode, size, rest[26];
};

static int some_folder(void)
{
    return one_in(3) && only(FOLDERS) >= 0 ? some(FOLDERS) : RARELY(some(ANY), AT_FDCWD);
}

static const char *path_or_null(void)
{
    return one_in(200) ? NULL : some_path();
}

static long some_mode(void)
{
    return one_in(4) ? PICK(0, 0100, 0200, 0300, 0400, 0500, 0600, 07777, 02755, 04644, 01777)
                     : PICK(0777, 0755);
}

enum kind kind_by_mode(mode_t mode)
{
    return S_ISREG(mode) ? FILES : S_ISDIR(mode) ? FOLDERS : S_ISFIFO(mode) ? PIPES : OTHERS;
}

static void adopt_opened(long descriptor)
{
    struct stat status = {0};

    QUIETLY(fstat, descriptor, &status);
    adopt(descriptor, kind_by_mode(status.st_mode));
}

static void open_path(void)
{
    long flags = RARELY(3, PICK(O_RDONLY, O_RDONLY, O_WRONLY, O_RDWR)) | O_NONBLOCK;

    /* Linux 6.4 changed what O_CREAT does together with O_DIRECTORY. */
    flags |= PICK(0, 0, 0, O_CREAT, O_CREAT, O_CREAT | O_EXCL, O_DIRECTORY, MAYBE(3, O_TMPFILE));
    flags |= MAYBE(8, O_TRUNC) | MAYBE(8, O_APPEND) | MAYBE(6, O_NOFOLLOW) | MAYBE(10, O_PATH) |
             MAYBE(4, O_CLOEXEC) | MAYBE(20, O_SYNC) | MAYBE(20, O_NOCTTY) | MAYBE(30, O_EXCL);
    adopt_opened(one_in(2) ? CALL(open, path_or_null(), flags, some_mode())
                           : CALL(openat, some_folder(), some_path(), flags, some_mode()));
}

static void open_other(void)
{
    if (one_in(2))
        adopt_opened(CALL(open, PICK_OF(const char *, "/dev/null", "/dev/zero"), below(3)));
    else
        adopt_opened(CALL(open, PICK_OF(const char *, ".", "d"), O_RDONLY | O_DIRECTORY));
}

static void make_folder(void)
{
    if (one_in(2))
        CALL(mkdir, path_or_null(), some_mode());
    else
        CALL(mkdirat, some_folder(), some_path(), some_mode());
}

static void make_node(void)
{
    long mode = PICK(S_IFIFO, S_IFIFO, S_IFIFO, S_IFREG, 0, S_IFSOCK, S_IFCHR, S_IFDIR, S_IFLNK);

    if (one_in(2))
        CALL(mknod, some_path(), mode | some_mode(), 1);
    else
        CALL(mknodat, some_folder(), some_path(), mode | some_mode(), 1);
}

static void make_symbolic_link(void)
{
    if (one_in(2))
        CALL(symlink, path_or_null(), some_path());
    else
        CALL(symlinkat, some_path(), some_folder(), some_path());
}

static void make_link(void)
{
    const char *from = some_path();

    /* Linux 6.10 let ordinary users link an empty path. */
    if (one_in(2))
        CALL(link, from, path_or_null());
    else
        CALL(linkat, some_folder(), from, some_folder(), some_path(),
             RARELY(1, MAYBE(2, AT_SYMLINK_FOLLOW)));
}

static void remove_name(void)
{
    if (one_in(2))
        CALL(unlinkat, some_folder(), some_path(), RARELY(1, MAYBE(2, AT_REMOVEDIR)));
    else if (one_in(2))
        CALL(unlink, path_or_null());
    else
        CALL(rmdir, path_or_null());
}

static void change_name(void)
{
    if (one_in(2))
        CALL(renameat2, some_folder(), some_path(), some_folder(), some_path(),
             RARELY(PICK(NO_REPLACE | EXCHANGE, 8), PICK(0, NO_REPLACE, EXCHANGE, EXCHANGE)));
    else if (one_in(2))
        CALL(renameat, some_folder(), some_path(), some_folder(), some_path());
    else
        CALL(rename, path_or_null(), some_path());
}

static void read_link(void)
{
    long bytes = PICK(PAGE, PAGE, PAGE, 1, 0);

    note_bytes("target", room,
               one_in(2) ? CALL(readlink, path_or_null(), room, bytes)
                         : CALL(readlinkat, some_folder(), some_path(), room, bytes));
}

static long some_lookup_flags(void)
{
    return MAYBE(3, AT_SYMLINK_NOFOLLOW) | MAYBE(6, AT_EMPTY_PATH);
}

static void describe_path(void)
{
    struct stat status;
    long result = one_in(2)
                      ? CALL(newfstatat, some_folder(), some_path(), &status, some_lookup_flags())
                  : one_in(2) ? CALL(stat, path_or_null(), RARELY(NULL, &status))
                              : CALL(lstat, some_path(), &status);

    if (result == 0)
        note_status(&status);
}

static void describe_at_length(void)
{
    struct long_status status;

    if (CALL(statx, some_folder(), some_path(), some_lookup_flags(), BASIC_STATUS, &status) != 0)
        return;
    note("mode", status.mode);
    note("links", status.links);
    note("size", S_ISDIR(status.mode) ? 0 : (long)status.size);
}

/* Inode numbers are free, but not which of them are equal. */
static void compare_identities(void)
{
    struct stat named, opened;

    if (CALL(stat, some_path(), &named) == 0 && CALL(fstat, only(FILES | FOLDERS), &opened) == 0)
        note("same", named.st_ino == opened.st_ino && named.st_dev == opened.st_dev);
}

static void ask_access(void)
{
    long wanted = RARELY(8, below(8));

    if (one_in(2))
        CALL(access, path_or_null(), wanted);
    else if (one_in(2))
        CALL(faccessat, some_folder(), some_path(), wanted);
    else
        CALL(faccessat2, some_folder(), some_path(), wanted,
             RARELY(1, some_lookup_flags() | MAYBE(2, AT_EACCESS)));
}

static void change_mode(void)
{
    if (one_in(2))
        CALL(chmod, path_or_null(), some_mode());
    else if (one_in(2))
        CALL(fchmodat, some_folder(), some_path(), some_mode());
    else if (one_in(2))
        CALL(fchmod, only(FILES | FOLDERS), some_mode());
    else
        CALL(umask, PICK(0, 022, 077, 0200, 01022));
}

static void change_owner(void)
{
    long user = PICK(-1, -1, NOBODY, NOBODY, 0), group = PICK(-1, -1, NOBODY, NOBODY, 0);
    const char *path = some_path();
    long result = one_in(2)   ? QUIETLY(chown, path, user, group)
                  : one_in(2) ? QUIETLY(lchown, path, user, group)
                  : one_in(2) ? QUIETLY(fchownat, AT_FDCWD, path, user, group, some_lookup_flags())
                              : QUIETLY(fchown, only(FILES | FOLDERS), user, group);

    note_bytes("chown", path, (long)strlen(path));
    note("user", user);
    note("group", group);
    /* In a user namespace, root is no valid user. */
    note("result", result == -EINVAL ? -EPERM : result);
}

static void change_times(void)
{
    struct timespec exact[2];
    struct timeval rough[2] = {{below(999), 0}, {below(999), RARELY(1000000, below(999))}};

    for (int i = 0; i < 2; i++)
        exact[i] =
            (struct timespec){below(999), RARELY(-1, PICK(0, 5, 999999999, UTIME_NOW, UTIME_OMIT))};
    note("nanoseconds", exact[0].tv_nsec);
    note("nanoseconds", exact[1].tv_nsec);
    if (one_in(2))
        CALL(utimensat, some_folder(), some_path(), one_in(8) ? NULL : exact,
             MAYBE(3, AT_SYMLINK_NOFOLLOW));
    else if (one_in(2))
        CALL(utimensat, only(FILES | FOLDERS), NULL, exact);
    else if (one_in(2))
        CALL(utimes, some_path(), rough);
    else if (one_in(2))
        CALL(futimesat, some_folder(), some_path(), rough);
    else
        CALL(utime, some_path(), ((long[]){below(999), below(999)}));
}

static void change_length(void)
{
    const char *path = path_or_null();
    long length = some_offset();
    struct stat status;

    /* Whether it changes the time for the same length depends on the file system. */
    if (QUIETLY(stat, path, &status) == 0 && status.st_size == length)
        length++;
    CALL(truncate, path, length);
}

static void change_folder(void)
{
    if (one_in(2))
        CALL(chdir, path_or_null());
    else if (one_in(2))
        CALL(fchdir, some(FOLDERS));
    stay_in_tree();
}

static void list_folder(void)
{
    int folder = some(FOLDERS);

    if (kind_of(folder) == FOLDERS && CALL(lseek, folder, 0, SEEK_SET) == 0 && one_in(10))
        CALL(getdents64, folder, room, 8);
    note_entries(folder);
}

static void close_opened(void)
{
    close_descriptor(some(FILES | FOLDERS | PIPES | OTHERS));
}

const struct action name_steps[] = {
    {open_path, 12},    {open_other, 2},         {make_folder, 7},
    {make_node, 3},     {make_symbolic_link, 6}, {make_link, 5},
    {remove_name, 9},   {change_name, 12},       {read_link, 2},
    {describe_path, 7}, {describe_at_length, 2}, {compare_identities, 1},
    {ask_access, 3},    {change_mode, 5},        {change_owner, 2},
    {change_times, 5},  {change_length, 2},      {change_folder, 3},
    {list_folder, 3},   {close_opened, 3},       {0},
};
