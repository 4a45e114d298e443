#include "trim.h"

#include "lib/libc/services.h"

#pragma weak janus_empty_malloc_cache

bool janus_trim(void)
{
    return janus_empty_malloc_cache && janus_empty_malloc_cache();
}
