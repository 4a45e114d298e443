/* glibc's functions on files and sockets that musl lacks. All are weak, as in symbols.c. */
#define _GNU_SOURCE
#include <limits.h>
#include <sys/socket.h>

#include "lib/libc/musl.h"

weak int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

weak void closefrom(int first)
{
    close_range(first < 0 ? 0 : first, UINT_MAX, 0);
}

weak int renameat2(int old_folder, const char *old, int new_folder, const char *new, unsigned flags)
{
    return (int)syscall(SYS_renameat2, old_folder, old, new_folder, new, flags);
}

/* What glibc's CMSG_NXTHDR calls. */
#pragma GCC diagnostic ignored "-Wsign-compare"
weak struct cmsghdr *__cmsg_nxthdr(struct msghdr *message, struct cmsghdr *previous)
{
    return CMSG_NXTHDR(message, previous);
}
