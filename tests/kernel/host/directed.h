/* For directed tests. Each starts in a fresh world, as the root. */
#pragma once

#include "ledger.h"
#include "other_core.h"

/* The call gives that error and changes nothing. */
#define REFUSED(error, number, ...)                                                                \
    (world_remember(), CHECK(CALL(number, __VA_ARGS__) == KERNEL_##error),                         \
     CHECK(world_is_unchanged()))
#define DONE(...) CHECK(CALL(__VA_ARGS__) >= 0)
#define TEST(test) (is_chosen(#test) ? (world_start(true), RUN(test), ledger_check()) : (void)0)

#define CLIENT_BASE key_base(CLIENT_KEY)
#define SERVER_BASE key_base(SERVER_KEY)
#define NON_CANONICAL (1ULL << 47)
#define FAR (1ULL << 40) /* as an index, it leads out of any array */

enum {
    NEW = EMPTY + 1,
    NEW_TOO,
    SMALL, /* see make_small_memory */
};

/* A quota of so many free pages, none of them its own. */
static inline void make_small_memory(uint64_t pages)
{
    CALL(SYS_MEMORY_CREATE, FREE_MEMORY, SMALL, 0);
    DONE(SYS_MEMORY_GIVE, SMALL, FREE_MEMORY, CALL(SYS_MEMORY_FREE, SMALL));
    DONE(SYS_MEMORY_GIVE, FREE_MEMORY, SMALL, pages);
}

static inline uint64_t page_at(uint64_t base, uint64_t index)
{
    return base + index * PAGE_BYTES;
}

/* The arguments of SYS_PAGE_TABLE_MAP after the count, for the world's frames from that one on. */
#define FROM_FRAME(index) MEMORY, ROOT_SPACE, page_at(FRAMES_BASE, index)

bool is_chosen(const char *test);

void test_memory(void);
void test_page_tables(void);
void test_mappings(void);
void test_capabilities(void);
void test_components(void);
void test_threads(void);
void test_core_and_devices(void);
void test_settling(void);
void test_tlb(void);
void test_store_order(void);
void test_cores(void);
void test_sync(void);
void test_upcalls(void);
void test_interruptions(void);
void test_flat(void);
void test_flat_pages(void);
void test_flat_roots(void);
