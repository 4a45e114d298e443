/* The library OS's allocator, over pages that fault unless it has filled them. */
#include <string.h>
#include <sys/mman.h>

#include "lib/linux/memory.h"
#include "lib/linux/memory/pages.h"
#include "lib/linux/memory/window.h"
#include "lib/linux/task.h"
#include "lib/posix/files/store/room.h"
#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

enum {
    WINDOW_PAGES = 1 << 15,
    TOTAL_PAGES = 600,
    BLOCKS = 1000,
    STACK_BYTES = TASK_PAGES * PAGE_BYTES,
};

static char *window;
static bool is_filled[WINDOW_PAGES];
static uint64_t filled, highest;
static uint64_t dice = 1;
static bool fails_at_random; /* as when a page needs nodes, or the constructor has taken some */

uint64_t pages_own_start(void)
{
    return (uint64_t)window;
}

uint64_t pages_total(void)
{
    return TOTAL_PAGES;
}

uint64_t pages_left(void)
{
    return TOTAL_PAGES - filled;
}

void pages_spare_for_constructor(void)
{
}

long pages_fill_absent(root_id root, uint64_t address, uint64_t end, uint32_t access)
{
    const uint64_t index = (address - (uint64_t)window) / PAGE_BYTES;

    CHECK(root == FIRST_ROOT && address < end && access == (FLAT_READ | FLAT_WRITE));
    CHECK(address % PAGE_BYTES == 0 && index < WINDOW_PAGES && !is_filled[index]);
    if (!pages_left() || (fails_at_random && below(&dice, 50) == 0))
        return -ENOMEM;
    CHECK(mprotect((void *)address, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0);
    is_filled[index] = true;
    filled++;
    highest = index > highest ? index : highest;
    return 1;
}

uint64_t pages_discard(root_id root, uint64_t start, uint64_t end)
{
    const uint64_t before = filled;

    CHECK(root == FIRST_ROOT);
    CHECK(mmap((void *)start, end - start, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
               0) != MAP_FAILED);
    for (; start < end; start += PAGE_BYTES) {
        bool *mark = &is_filled[(start - (uint64_t)window) / PAGE_BYTES];

        filled -= *mark;
        *mark = false;
    }
    return before - filled;
}

static struct block {
    enum kind {
        HEAP,
        FILE_PAGE,
        STACK
    } kind;
    unsigned char *start, mark;
    size_t bytes;
} blocks[BLOCKS];

static bool holds_only(const struct block *block, unsigned char value)
{
    return !block->bytes ||
           (*block->start == value && !memcmp(block->start, block->start + 1, block->bytes - 1));
}

static void take(struct block *block)
{
    block->kind = ONE_OF(&dice, HEAP, HEAP, HEAP, HEAP, HEAP, HEAP, FILE_PAGE, STACK);
    block->bytes = block->kind == STACK ? STACK_BYTES
                   : block->kind == FILE_PAGE
                       ? PAGE_BYTES
                       : below(&dice, ONE_OF(&dice, 100, 100, 2100, 2100, 9000, 120000));
    block->start = block->kind == STACK       ? memory_take_stack()
                   : block->kind == FILE_PAGE ? posix_allocate_page()
                                              : posix_allocate(block->bytes);
    if (!block->start)
        return;
    CHECK((uint64_t)block->start % (block->kind == HEAP ? 16 : PAGE_BYTES) == 0);
    CHECK(block->kind == STACK ? !is_filled[((char *)block->start - window) / PAGE_BYTES - 1]
                               : holds_only(block, 0));
    memset(block->start, block->mark = roll(&dice) | 1, block->bytes);
}

static void give(struct block *block)
{
    if (!block->start)
        return;
    CHECK(holds_only(block, block->mark));
    if (block->kind == STACK)
        memory_give_stack(block->start);
    else if (block->kind == FILE_PAGE)
        posix_free_pages((char *)block->start, 1);
    else
        posix_free(block->start);
    block->start = NULL;
}

/* All but the page of its marks. */
static void give_all_back(void)
{
    for (int i = 0; i < BLOCKS; i++)
        give(&blocks[i]);
    CHECK(filled < 80);
    posix_tidy_room();
    CHECK(filled == 1);
}

static void random_blocks(void)
{
    posix_free(posix_allocate(1));
    const uint64_t first = highest;

    fails_at_random = true;
    for (int step = 0; step < 20000; step++) {
        struct block *block = &blocks[below(&dice, step / 2500 % 2 ? 100 : BLOCKS)];

        if (block->start)
            give(block);
        else
            take(block);
    }
    fails_at_random = false;
    give_all_back();
    CHECK(highest - first < 3 * TOTAL_PAGES);
    CHECK(!posix_allocate(SIZE_MAX) && !posix_allocate((size_t)TOTAL_PAGES * PAGE_BYTES));
}

static void each_stops_at_its_reserve(void)
{
    struct block *next = blocks;

    while ((next->start = posix_allocate_page()))
        *next = (struct block){FILE_PAGE, next->start, 0, 0}, next++;
    CHECK(next - blocks > TOTAL_PAGES * 3 / 4);
    CHECK(posix_room().left < posix_reserve_of(posix_room()) + 8 * PAGE_BYTES);
    CHECK(reserves_leave(FOR_PROGRAMS, TOTAL_PAGES / 8));
    while ((next->start = memory_take_stack()))
        *next = (struct block){STACK, next->start, 0, 0}, next++;
    CHECK(next[-1].kind == STACK && reserves_leave(FOR_PROGRAMS, 16));
    while ((next->start = posix_allocate(PAGE_BYTES)))
        *next = (struct block){HEAP, next->start, 0, 0}, next++;
    CHECK(pages_left() < 8 && !reserves_leave(FOR_PROGRAMS, 0));
    give_all_back();
}

int main(void)
{
    window = mmap(NULL, (size_t)WINDOW_PAGES * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
                  -1, 0);
    memory_begin();
    RUN(random_blocks);
    RUN(each_stops_at_its_reserve);
    return 0;
}
