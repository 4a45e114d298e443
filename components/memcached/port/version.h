/* Which of the two memcacheds in composer/host/sources.py this is. Its sources do not say. */
#pragma once

#if __has_include(<slabs_mover.h>)
#define VERSION "1.6.38"
#define MEMCACHED_PATCH 38
#else
#define VERSION "1.6.18"
#define MEMCACHED_PATCH 18
#endif
