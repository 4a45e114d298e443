/* _GNU_SOURCE brings off64_t, open64 and their like, as in glibc and in musl before 1.2.4. */
#pragma once

#if defined(_GNU_SOURCE) && !defined(_LARGEFILE64_SOURCE)
#define _LARGEFILE64_SOURCE 1
#endif

#include_next <features.h>
