/* The shop's flags, and the pages that these tests map by themselves, far from the C library's. */
#pragma once

#include <interfaces/shop.h>
#include <interfaces/system.h>
#include <janus/self.h>

#include "tests/components/sched/realtime/scene.h"

enum {
    HAS_ENTERED,
    MAY_LEAVE,
    IS_COUNTING,
    HAS_CHANGED,
    FLAG_COUNT,
};

static inline uint64_t page_address(uint64_t index)
{
    return janus_self.base + HEAP_AREA + (64ULL << 30) + index * PAGE_BYTES;
}

static inline volatile uint64_t *page_word(uint64_t index)
{
    return (volatile uint64_t *)page_address(index);
}

static inline uint64_t flag(uint32_t index, uint64_t add)
{
    uint64_t value = 0;

    CHECK(shop_flag(index, add, &value) == 0);
    return value;
}
