#pragma once

#include <stdint.h>

static inline uint32_t read_rights(void)
{
    uint32_t rights;

    __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    return rights;
}
