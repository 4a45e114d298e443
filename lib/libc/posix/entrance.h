/* All that the rest of libc knows of lib/posix. Naming these does not link it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct posix_entrance {
    void (*begin)(void); /* before the program's first call */
    long (*enter)(long number, long a, long b, long c, long d, long e, long f);
    void (*end)(void);
    uint32_t *descriptor_limit;
};

/* The linker puts one between these, if the program makes a call of the layer. */
extern __attribute__((visibility("hidden"))) const struct posix_entrance janus_posix[],
    janus_posix_end[];

static inline const struct posix_entrance *linked_posix(void)
{
    return (uintptr_t)janus_posix_end - (uintptr_t)janus_posix ? janus_posix : NULL;
}
