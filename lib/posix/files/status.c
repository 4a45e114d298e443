/* The calls that ask about a file, or about the file system. */
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "store/generated.h"
#include "store/room.h"
#include "walk.h"

enum {
    STAT_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE,
    BASIC_FIELDS = 0x7ff, /* of struct statx: those that struct stat has */
    FLAGS_ARE_VALID = 0x20,
    ACCESS_TIMES_ARE_RELATIVE = 0x1000,
    /* As f_type has them. */
    TMPFS = 0x01021994,
    PROCFS = 0x9fa0,
    SYSFS = 0x62656572,
    DEVPTS = 0x1cd1,
    PIPEFS = 0x50495045,
    SOCKFS = 0x534f434b,
    ANONYMOUS_INODES = 0x09041934,
};

/* Linux's struct statx, which musl lacks. */
struct extended_status {
    uint32_t mask, block_bytes;
    uint64_t attributes;
    uint32_t links, user, group, mode;
    uint64_t number, size, blocks, known_attributes;
    struct timespec accessed, born, changed, modified;
    uint32_t device_major, device_minor, system_major, system_minor;
    uint64_t later_fields[14];
};

_Static_assert(sizeof(struct extended_status) == 256, "Linux's size");

static long give_status(const struct inode *file, struct stat *callers)
{
    struct stat status;

    posix_describe_inode(file, &status);
    return posix_copy_out(callers, &status, sizeof(status));
}

static long give_extended_status(const struct inode *file, void *callers)
{
    struct stat status;

    posix_describe_inode(file, &status);
    const struct extended_status extended = {
        .mask = BASIC_FIELDS,
        .block_bytes = status.st_blksize,
        .links = status.st_nlink,
        .user = status.st_uid,
        .group = status.st_gid,
        .mode = status.st_mode,
        .number = status.st_ino,
        .size = status.st_size,
        .blocks = status.st_blocks,
        .accessed = status.st_atim,
        .changed = status.st_ctim,
        .modified = status.st_mtim,
        .device_major = major(status.st_rdev),
        .device_minor = minor(status.st_rdev),
        .system_major = major(status.st_dev),
        .system_minor = minor(status.st_dev),
    };

    return posix_copy_out(callers, &extended, sizeof(extended));
}

static long find_to_describe(int at, const char *path, int flags, struct inode **found)
{
    if (flags & ~STAT_FLAGS)
        return -EINVAL;
    return !path && flags & AT_EMPTY_PATH ? posix_find_open(at, true, found)
                                          : posix_find(at, path, flags, found);
}

static long stat_at(int at, const char *path, struct stat *callers, int flags)
{
    return POSIX_WITH_FOUND(find_to_describe(at, path, flags, &file), give_status(file, callers));
}

static long stat_extended(int at, const char *path, int flags, int mask, void *callers)
{
    if (mask < 0 || (flags & AT_STATX_SYNC_TYPE) == AT_STATX_SYNC_TYPE)
        return -EINVAL;
    return POSIX_WITH_FOUND(find_to_describe(at, path, flags, &file),
                            give_extended_status(file, callers));
}

static long give_system_status(const struct inode *file, struct statfs *callers)
{
    const struct room room = posix_room();
    const uint64_t reserve = posix_reserve_of(room);
    const uint64_t left = room.left > reserve ? room.left - reserve : 0;
    struct statfs system = {.f_bsize = POSIX_PAGE_BYTES,
                            .f_frsize = POSIX_PAGE_BYTES,
                            .f_namelen = POSIX_MAX_NAME,
                            .f_flags = FLAGS_ARE_VALID};
    struct stat status;

    posix_describe_inode(file, &status);
    if (posix_is_foreign(file) && !S_ISCHR(status.st_mode)) {
        system.f_type = S_ISFIFO(status.st_mode)   ? PIPEFS
                        : S_ISSOCK(status.st_mode) ? SOCKFS
                                                   : ANONYMOUS_INODES;
    } else if (file->system != SYSTEM_FILES) {
        system.f_type = file->system == SYSTEM_PROC  ? PROCFS
                        : file->system == SYSTEM_SYS ? SYSFS
                                                     : DEVPTS;
    } else {
        system.f_type = TMPFS;
        system.f_blocks = room.total / POSIX_PAGE_BYTES;
        system.f_bfree = system.f_bavail = left / POSIX_PAGE_BYTES;
        system.f_flags |= ACCESS_TIMES_ARE_RELATIVE;
    }
    return posix_copy_out(callers, &system, sizeof(system));
}

static long check_access(int at, const char *path, int access, int flags)
{
    if (access & ~(R_OK | W_OK | X_OK) ||
        flags & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    struct posix_process *process = posix_current();
    const uid_t user = process->user;
    const gid_t group = process->group;
    const uint8_t powers = process->powers;

    /* No other call sees this, since a walk keeps the lock. */
    if (!(flags & AT_EACCESS)) {
        process->user = process->real_user;
        process->group = process->real_group;
        process->powers = process->real_powers;
    }
    const long status = POSIX_WITH_PATH(at, path, flags, posix_may(file, access));

    process->user = user;
    process->group = group;
    process->powers = powers;
    return status;
}

static long give_text(const char *text, long length, char *callers, int room)
{
    const long bytes = length < room ? length : room;

    return length >= 0 && posix_copy_out(callers, text, bytes) < 0 ? -EFAULT : bytes;
}

static long give_target(struct inode *link, char *callers, int room)
{
    posix_note_access(link);
    if (!link->generator)
        return give_text(link->target, link->size, callers, room);
    char *text = posix_allocate(POSIX_MAX_PATH);
    const long result =
        text ? give_text(text, link->generator->read_link(link, text), callers, room) : -ENOMEM;

    posix_free(text);
    return result;
}

static bool is_empty(const char *callers)
{
    char first;

    return posix_copy_string_in(&first, callers, 1) == 0;
}

static long read_link(int at, const char *path, char *callers, int room)
{
    if (room <= 0)
        return -EINVAL;
    return POSIX_WITH_PATH(at, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
                           S_ISLNK(file->mode) ? give_target(file, callers, room)
                           : is_empty(path)    ? -ENOENT
                                               : -EINVAL);
}

POSIX_CALL(stat, stat_at(AT_FDCWD, (char *)a, (struct stat *)b, 0));
POSIX_CALL(lstat, stat_at(AT_FDCWD, (char *)a, (struct stat *)b, AT_SYMLINK_NOFOLLOW));
POSIX_CALL(newfstatat, stat_at((int)a, (char *)b, (struct stat *)c, (int)d));
POSIX_CALL(statx, stat_extended((int)a, (char *)b, (int)c, (int)d, (void *)e));
POSIX_CALL(statfs, POSIX_WITH_PATH(AT_FDCWD, a, 0, give_system_status(file, (struct statfs *)b)));
POSIX_CALL(fstatfs, POSIX_WITH_FOUND(posix_find_open((int)a, true, &file),
                                     give_system_status(file, (struct statfs *)b)));
POSIX_CALL(access, check_access(AT_FDCWD, (char *)a, (int)b, 0));
POSIX_CALL(faccessat, check_access((int)a, (char *)b, (int)c, 0));
POSIX_CALL(faccessat2, check_access((int)a, (char *)b, (int)c, (int)d));
POSIX_CALL(readlink, read_link(AT_FDCWD, (char *)a, (char *)b, (int)c));
POSIX_CALL(readlinkat, read_link((int)a, (char *)b, (char *)c, (int)d));
