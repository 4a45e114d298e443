/* What memcached's configure script finds on Linux, for the features that Janus's has too. */
#pragma once

#include "components/memcached/port/common_config.h"

#define HAVE_ACCEPT4 1

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

/* The same hint as in components/memcached/port/config.h. */
__attribute__((cold)) int fprintf(FILE *restrict, const char *restrict, ...); // NOLINT
