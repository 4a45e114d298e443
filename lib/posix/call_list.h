/* Every call of the layer. All of libc is compiled again when this changes. */
#pragma once

/* clang-format off */

/* libc serves these by itself, on the console, in a program that makes none of the others. */
#define POSIX_BASIC_CALLS(X) X(close) X(fstat) X(ioctl) X(lseek) X(read) X(readv) X(write) X(writev)

#define POSIX_DESCRIPTOR_CALLS(X) \
    X(close_range) X(dup) X(dup2) X(dup3) X(fcntl) X(pread64) X(preadv) X(preadv2) X(pwrite64) \
    X(pwritev) X(pwritev2) X(sendfile)

#define POSIX_EVENT_CALLS(X) \
    X(epoll_create) X(epoll_create1) X(epoll_ctl) X(epoll_pwait) X(epoll_wait) X(eventfd) \
    X(eventfd2) X(pipe) X(pipe2) X(poll) X(ppoll) X(pselect6) X(select) X(timerfd_create) \
    X(timerfd_gettime) X(timerfd_settime)

#define POSIX_FILE_CALLS(X) \
    X(access) X(chdir) X(chmod) X(chown) X(copy_file_range) X(creat) X(faccessat) X(faccessat2) \
    X(fadvise64) X(fallocate) X(fchdir) X(fchmod) X(fchmodat) X(fchown) X(fchownat) X(fdatasync) \
    X(flock) X(fstatfs) X(fsync) X(ftruncate) X(futimesat) X(getcwd) X(getdents64) X(lchown) \
    X(link) X(linkat) X(lstat) X(memfd_create) X(mkdir) X(mkdirat) X(mknod) X(mknodat) \
    X(newfstatat) X(open) X(openat) X(readlink) X(readlinkat) X(rename) X(renameat) X(renameat2) \
    X(rmdir) X(stat) X(statfs) X(statx) X(symlink) X(symlinkat) X(sync) X(syncfs) X(truncate) \
    X(umask) X(unlink) X(unlinkat) X(utime) X(utimensat) X(utimes)

#define POSIX_SOCKET_CALLS(X) \
    X(accept) X(accept4) X(bind) X(connect) X(getpeername) X(getsockname) X(getsockopt) X(listen) \
    X(recvfrom) X(recvmmsg) X(recvmsg) X(sendmmsg) X(sendmsg) X(sendto) X(setsockopt) X(shutdown) \
    X(socket) X(socketpair)

#define POSIX_LINKED_CALLS(X) \
    POSIX_DESCRIPTOR_CALLS(X) POSIX_EVENT_CALLS(X) POSIX_FILE_CALLS(X) POSIX_SOCKET_CALLS(X)

/* clang-format on */
