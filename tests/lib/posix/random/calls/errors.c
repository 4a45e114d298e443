/* Where a call is wrong in two ways, and systems differ in which they tell, the trace has one. */
#include <errno.h>
#include <string.h>

#include "addresses.h"
#include "choices.h"

static bool sends(long number)
{
    return number == SYS_write || number == SYS_writev || number == SYS_pwritev2 ||
           number == SYS_sendto || number == SYS_sendmsg || number == SYS_sendmmsg;
}

static bool ends_in_slash(long path)
{
    return path && *(char *)path && strchr((char *)path, '\0')[-1] == '/';
}

static bool renames_with_slash(long number, const long arguments[6])
{
    if (number == SYS_renameat || number == SYS_renameat2)
        return ends_in_slash(arguments[1]) || ends_in_slash(arguments[3]);
    return number == SYS_rename && (ends_in_slash(arguments[0]) || ends_in_slash(arguments[1]));
}

long one_of_two_errors(long number, const long arguments[6], long result)
{
    /* For a datagram socket that has no peer and is shut down. */
    if (result == -EPIPE && sends(number) && kind_of(arguments[0]) == UNIX_SOCKETS &&
        socket_option(arguments[0], SO_TYPE) == SOCK_DGRAM &&
        QUIETLY(getpeername, arguments[0], room, &(int){0}) == -ENOTCONN)
        return -ENOTCONN;
    /* For "file/" that would also be moved onto a folder above it. */
    if ((result == -EINVAL || result == -ENOTEMPTY) && renames_with_slash(number, arguments))
        return -ENOTDIR;
    return result;
}
