/*
 * A flat space has one component and no gates. Outside the addresses of that component's key, the
 * lower half is its program's: a pager maps pages there, and system calls from there are reflected.
 */
#pragma once

#include <stdbool.h>

#include "kernel/abi/layout.h"

enum {
    FLAT_START = 64 << 10,
    /* A syscall instruction in the last page could return to an address that is not canonical. */
    FLAT_END = (1ULL << 47) - PAGE_BYTES,
};

/* Without FLAT_READ a page allows nothing, and keeps its contents. */
enum flat_access {
    FLAT_READ = 1 << 0,
    FLAT_WRITE = 1 << 1,
    FLAT_EXECUTE = 1 << 2,
};

/* Whether these are one or more whole pages of the program's, beside a component with that base. */
static inline bool flat_holds(uint64_t base, uint64_t start, uint64_t end)
{
    return (start | end) % PAGE_BYTES == 0 && start >= FLAT_START && start < end &&
           end <= FLAT_END && (end <= base || start >= base + key_base(1));
}
