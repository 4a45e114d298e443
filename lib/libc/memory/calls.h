/* Between the files that serve the memory calls. */
#pragma once

#include <janus/lock.h>
#include <stddef.h>

extern struct janus_lock janus_memory_lock __attribute__((visibility("hidden")));

/* remap.c. It needs the lock. */
long janus_remap(uintptr_t address, size_t length, size_t new_length, int flags, uintptr_t target);
