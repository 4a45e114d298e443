/* To be deleted: stands in for TCP and UDP until those are built. */
#include "lib/posix/core/calls.h"
#include "lib/posix/sockets/socket.h"

long posix_inet_create(POSIX_UNUSED int domain, POSIX_UNUSED int type, POSIX_UNUSED int protocol,
                       POSIX_UNUSED struct socket **created)
{
    return -EAFNOSUPPORT;
}
