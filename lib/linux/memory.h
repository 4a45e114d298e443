/* Linux's system calls on the flat space. Each returns a result or a negated errno value. */
#pragma once

#include "paging.h"

enum {
    STACK_BYTES = 8 << 20,
    STACK_START = FLAT_END - STACK_BYTES,
};

/* Whether these whole pages are the program's to map. The library OS's own addresses are not. */
bool memory_is_programs(uint64_t start, uint64_t bytes);

/* Maps the range in place of what was there. False if there are too many, or no memory. */
bool memory_map(struct range range);

/* Where the heap that brk moves the end of starts. */
void memory_start_heap(uint64_t address);

long memory_brk(uint64_t address);
long memory_mmap(uint64_t address, uint64_t length, int protection, int flags);
long memory_munmap(uint64_t address, uint64_t length);
long memory_mprotect(uint64_t address, uint64_t length, int protection);
long memory_mremap(uint64_t address, uint64_t length, uint64_t new_length, int flags,
                   uint64_t new_address);
long memory_madvise(uint64_t address, uint64_t length, int advice);
