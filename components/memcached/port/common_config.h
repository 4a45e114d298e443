/* What memcached's configure script finds on Linux and on Janus alike. The benchmarks share it. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif

#define PACKAGE "memcached"
#include "version.h"

/* As in memcached's release build: some of its assertions fail on a client's bad input. */
#define NDEBUG 1

#define ENDIAN_LITTLE 1
#define HAVE_CLOCK_GETTIME 1
#define HAVE_EVENTFD 1
#define HAVE_GCC_64ATOMICS 1
#define HAVE_GCC_ATOMICS 1
#define HAVE_GETOPT_LONG 1
#define HAVE_UNISTD_H 1
#define SIZEOF_VOID_P 8
