/* Between the files that serve the memory calls. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* remap.c. It needs the lock. */
long janus_remap(uintptr_t address, size_t length, size_t new_length, int flags, uintptr_t target);
