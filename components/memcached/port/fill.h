/* memcached clears 1 KiB for every reply. Straight stores beat the string instruction at that. */
#pragma once

#include <string.h>

static inline __attribute__((always_inline)) void *port_memset(void *start, int value, size_t size)
{
    typedef char vector __attribute__((vector_size(16), aligned(1), may_alias));

    if (!__builtin_constant_p(size) || size < 1024 || size > 1280)
        return memset(start, value, size);

    vector wide = (vector){0} + (char)value;
    __asm__("" : "+x"(wide)); /* or the compiler would turn the loop back into memset */
#pragma GCC unroll 80
    for (size_t at = 0; at < size - sizeof wide; at += sizeof wide)
        *(vector *)((char *)start + at) = wide;
    *(vector *)((char *)start + size - sizeof wide) = wide;
    return start;
}

#define memset port_memset
