/* The vDSO is one page, a whole ELF file, which programs see at an address of their own. */
#pragma once

#include <stdint.h>

/* Its code finds these in the same page. */
struct vdso_facts {
    uint64_t boot_ticks;
    uint64_t tick_length;         /* in nanoseconds, with 32 bits of fraction */
    const uint64_t *date_at_boot; /* the library OS's memory shows in every process */
};
