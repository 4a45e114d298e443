/* With `-include`, this makes a plain POSIX program's socket calls go to the layer. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host.h"

static inline long as_libc(long result)
{
    errno = result < 0 ? (int)-result : errno;
    return result < 0 ? -1 : result;
}

#define AS_LIBC(name, ...) as_libc(host_call(SYS_##name, HOST_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0)))

#define accept(...) AS_LIBC(accept, __VA_ARGS__)
#define bind(...) AS_LIBC(bind, __VA_ARGS__)
#define close(...) AS_LIBC(close, __VA_ARGS__)
#define connect(...) AS_LIBC(connect, __VA_ARGS__)
#define epoll_create1(...) AS_LIBC(epoll_create1, __VA_ARGS__)
#define epoll_ctl(...) AS_LIBC(epoll_ctl, __VA_ARGS__)
#define epoll_wait(...) AS_LIBC(epoll_wait, __VA_ARGS__)
#define fcntl(...) AS_LIBC(fcntl, __VA_ARGS__)
#define getpeername(...) AS_LIBC(getpeername, __VA_ARGS__)
#define getsockname(...) AS_LIBC(getsockname, __VA_ARGS__)
#define getsockopt(...) AS_LIBC(getsockopt, __VA_ARGS__)
#define ioctl(...) AS_LIBC(ioctl, __VA_ARGS__)
#define listen(...) AS_LIBC(listen, __VA_ARGS__)
#define poll(...) AS_LIBC(poll, __VA_ARGS__)
#define recv(...) AS_LIBC(recvfrom, __VA_ARGS__)
#define recvfrom(...) AS_LIBC(recvfrom, __VA_ARGS__)
#define recvmsg(...) AS_LIBC(recvmsg, __VA_ARGS__)
#define send(...) AS_LIBC(sendto, __VA_ARGS__)
#define sendmsg(...) AS_LIBC(sendmsg, __VA_ARGS__)
#define sendto(...) AS_LIBC(sendto, __VA_ARGS__)
#define setsockopt(...) AS_LIBC(setsockopt, __VA_ARGS__)
#define shutdown(...) AS_LIBC(shutdown, __VA_ARGS__)
#define socket(...) AS_LIBC(socket, __VA_ARGS__)
