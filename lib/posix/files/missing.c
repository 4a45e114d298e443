/* To be deleted: stands in for the file system until that is built. */
#include "lib/posix/core/calls.h"
#include "socket_files.h"

POSIX_CALL(access, -ENOENT);
POSIX_CALL(chdir, -ENOENT);
POSIX_CALL(chmod, -ENOENT);
POSIX_CALL(chown, -ENOENT);
POSIX_CALL(copy_file_range, -ENOENT);
POSIX_CALL(creat, -ENOENT);
POSIX_CALL(faccessat, -ENOENT);
POSIX_CALL(faccessat2, -ENOENT);
POSIX_CALL(fadvise64, -ENOENT);
POSIX_CALL(fallocate, -ENOENT);
POSIX_CALL(fchdir, -ENOENT);
POSIX_CALL(fchmod, -ENOENT);
POSIX_CALL(fchmodat, -ENOENT);
POSIX_CALL(fchown, -ENOENT);
POSIX_CALL(fchownat, -ENOENT);
POSIX_CALL(fdatasync, -ENOENT);
POSIX_CALL(flock, -ENOENT);
POSIX_CALL(fstatfs, -ENOENT);
POSIX_CALL(fsync, -ENOENT);
POSIX_CALL(ftruncate, -ENOENT);
POSIX_CALL(futimesat, -ENOENT);
POSIX_CALL(getcwd, -ENOENT);
POSIX_CALL(getdents64, -ENOENT);
POSIX_CALL(lchown, -ENOENT);
POSIX_CALL(link, -ENOENT);
POSIX_CALL(linkat, -ENOENT);
POSIX_CALL(lstat, -ENOENT);
POSIX_CALL(memfd_create, -ENOENT);
POSIX_CALL(mkdir, -ENOENT);
POSIX_CALL(mkdirat, -ENOENT);
POSIX_CALL(mknod, -ENOENT);
POSIX_CALL(mknodat, -ENOENT);
POSIX_CALL(newfstatat, -ENOENT);
POSIX_CALL(open, -ENOENT);
POSIX_CALL(openat, -ENOENT);
POSIX_CALL(readlink, -ENOENT);
POSIX_CALL(readlinkat, -ENOENT);
POSIX_CALL(rename, -ENOENT);
POSIX_CALL(renameat, -ENOENT);
POSIX_CALL(renameat2, -ENOENT);
POSIX_CALL(rmdir, -ENOENT);
POSIX_CALL(stat, -ENOENT);
POSIX_CALL(statfs, -ENOENT);
POSIX_CALL(statx, -ENOENT);
POSIX_CALL(symlink, -ENOENT);
POSIX_CALL(symlinkat, -ENOENT);
POSIX_CALL(sync, -ENOENT);
POSIX_CALL(syncfs, -ENOENT);
POSIX_CALL(truncate, -ENOENT);
POSIX_CALL(unlink, -ENOENT);
POSIX_CALL(unlinkat, -ENOENT);
POSIX_CALL(utime, -ENOENT);
POSIX_CALL(utimensat, -ENOENT);
POSIX_CALL(utimes, -ENOENT);
POSIX_CALL(umask, 022);

long posix_create_socket_file(POSIX_UNUSED const char *path, POSIX_UNUSED uint64_t *identity)
{
    return -ENOENT;
}

long posix_find_socket_file(POSIX_UNUSED const char *path, POSIX_UNUSED uint64_t *identity)
{
    return -ENOENT;
}
