/* The pages behind the ranges, which the pager provides. If it cannot, the instance ends. */
#pragma once

#include "kernel/abi/flat.h"
#include "ranges.h"

static inline uint64_t page_floor(uint64_t address)
{
    return address & -(uint64_t)PAGE_BYTES;
}

/* 0 within a page of the end of all addresses. */
static inline uint64_t page_ceiling(uint64_t address)
{
    return page_floor(address + PAGE_BYTES - 1);
}

/* Makes the page there ready for that access. False if the ranges do not allow it. */
bool paging_supply(uint64_t address, enum flat_access access);

/* Whether the program may access those bytes so. If it may, we can too, without a fault. */
bool paging_prepare(uint64_t address, uint64_t bytes, enum flat_access access);

/* Returns 0 or -EFAULT. */
long paging_copy_out(uint64_t address, const void *from, uint64_t bytes);

/* 0 if the program has that string there, 1 if it has another, or -EFAULT. */
long paging_compare_text(uint64_t address, const char *text);

/* Frees for our own use the pages that wait for the pager. Returns whether it could. */
bool paging_take_back(void);

void paging_protect(const struct range *range);
void paging_discard(uint64_t start, uint64_t end);
void paging_move(uint64_t start, uint64_t end, uint64_t to);
