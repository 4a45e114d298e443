/* The one component that the kernel builds itself. */
#pragma once

#include "kernel/core.h"

struct free_memory {
    unsigned count;
    struct memory ranges[MAX_BOOT_MEMORIES];
};

/* Builds it from `memory`, which is one of `free`, and then gives it all of `free`. */
struct thread *constructor_make(struct core *core, struct memory *memory,
                                const struct free_memory *free);
