#pragma once

#include "../flags.h"

static inline uint64_t free_pages(void)
{
    uint64_t total = 0;
    uint64_t left = 0;

    CHECK(system_memory(&total, &left) == 0);
    return left / PAGE_BYTES;
}

#define CASE(name) (!getenv("only") || is("only", #name) ? RUN(name) : (void)0)

void test_heap(void);
void test_regions(void);
void test_threads(void);
void test_components(void);
