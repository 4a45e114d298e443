/* What memcached's configure script would have found. Every file here starts with it. */
#pragma once

#include "common_config.h"

#define DISABLE_UNIX_SOCKET 1

/* Sizes an array on every caller's stack. Sending is a copy here, so short vectors cost nothing. */
#include <limits.h>
#undef IOV_MAX
#define IOV_MAX 64

/* Calls on descriptors and on the process reach the port, not the C library. */
#define close port_close
#define dup port_dup
#define eventfd port_eventfd
#define getaddrinfo port_getaddrinfo
#define geteuid port_geteuid
#define getpeername port_getpeername
#define getrlimit port_getrlimit
#define getrusage port_getrusage
#define getsockname port_getsockname
#define getuid port_getuid
#define poll port_poll
#define pthread_getspecific port_pthread_getspecific
#define pthread_setname_np port_pthread_setname_np
#define raise port_raise
#define read port_read
#define recvfrom port_recvfrom
#define sendmsg port_sendmsg
#define setrlimit port_setrlimit
#define signal port_signal
#define write port_write

/* Verbose logging is all over the path of a request. This keeps it out of line. */
#include <stdio.h>
__attribute__((cold)) int fprintf(FILE *restrict, const char *restrict, ...); // NOLINT

#include "fill.h"
#include "locks.h"
