/* Between the files that serve the memory calls. */
#pragma once

#include <janus/lock.h>
#include <stddef.h>
#include <sys/mman.h>

#include "mappings.h"

/* Linux has them, and musl's headers may not. */
enum {
    REMAP_AND_KEEP = 4,
    POPULATE_FOR_READING = 22,
    POPULATE_FOR_WRITING,
    DONTNEED_EVEN_IF_LOCKED,
};

extern struct janus_lock janus_memory_lock __attribute__((visibility("hidden")));

/* The linker puts view_calls.c's entry between these, if the program has files. */
typedef long view_calls(long number, long a, long b, long c, long d, long e, long f);
extern __attribute__((visibility("hidden"))) view_calls *const janus_view_calls[],
    *const janus_view_calls_end[];

/* On x86-64, what can be written can be read. */
static inline unsigned access_of(int protection)
{
    return protection & PROT_WRITE ? ACCESS : protection & PROT_READ ? CAN_READ : 0;
}

/* calls.c: any memory call that touches no view. */
long janus_anonymous_call(long number, long a, long b, long c, long d, long e);

/* The linker puts remap.c's entry between these, if the program uses mremap. It needs the lock. */
typedef long remaps(uintptr_t address, size_t length, size_t new_length, int flags,
                    uintptr_t target);
extern __attribute__((visibility("hidden"))) remaps *const janus_remaps[],
    *const janus_remaps_end[];

/* remap.c: 0 or an error. Without MREMAP_FIXED, `to` starts where `from` does. */
long janus_check_remap(uintptr_t address, size_t length, size_t new_length, int flags,
                       uintptr_t target, struct span *from, struct span *to);
