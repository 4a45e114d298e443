/* What memcached's configure script finds on Linux, for the features that Janus's has too. */
#pragma once

#define _GNU_SOURCE 1

#define PACKAGE "memcached"
#include "components/memcached/port/version.h"

#define NDEBUG 1

#define ENDIAN_LITTLE 1
#define HAVE_ACCEPT4 1
#define HAVE_CLOCK_GETTIME 1
#define HAVE_EVENTFD 1
#define HAVE_GCC_64ATOMICS 1
#define HAVE_GCC_ATOMICS 1
#define HAVE_GETOPT_LONG 1
#define HAVE_UNISTD_H 1
#define SIZEOF_VOID_P 8

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

/* The same hint as in components/memcached/port/config.h. */
__attribute__((cold)) int fprintf(FILE *restrict, const char *restrict, ...); // NOLINT
