/*
 * musl's allocator, behind a small cache of freed blocks. musl alone takes a group of blocks apart
 * as soon as it is empty, and builds it again for the next. A cached block has passed all of free's
 * checks and is marked as freed, so a double free or an overflow is still found.
 */
#define _BSD_SOURCE
#include <unistd.h>

#include "lib/libc/musl.h"
#include "lib/libc/thread_state.h"
#include "trim.h"

static void *allocate(size_t bytes);
static void release(void *block);
static void empty_cache(void);

/* Known not to return, it spares every check the reloading of what the last one read. */
#undef a_crash
#define a_crash() (a_crash(), __builtin_unreachable())
#define __libc_malloc_impl allocate
#define __libc_free release
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
/* Found from musl's src/internal. */
#include <../malloc/mallocng/free.c>   // NOLINT(bugprone-suspicious-include)
#include <../malloc/mallocng/malloc.c> // NOLINT(bugprone-suspicious-include)
#pragma GCC diagnostic pop
#undef __libc_malloc_impl
#undef __libc_free

enum {
    BIN_COUNT = 32,
    BIN_DEPTH = 5,
    LARGEST_CACHED = BIN_COUNT * UNIT - IB,
    /* A small block in a larger slot, as aligned_alloc makes, would keep all of that. This
       size class has slots of about 1 KiB. */
    LARGEST_CLASS = 19,
    CLASS_COUNT = sizeof size_classes / sizeof *size_classes,
    BUSY = BIN_DEPTH + 1,
    FREED_HEADER = 255,
};

/*
 * Any block of a bin has room for any size of that bin. A thread claims a bin by putting BUSY in
 * the place of its count. Nobody waits: others pass it by. What a bin knows of a block lies here,
 * where a write after the block's free cannot reach it.
 */
static struct bin {
    unsigned char *blocks[BIN_DEPTH];
    uint16_t bytes[BIN_DEPTH];  /* that were asked for */
    uint8_t headers[BIN_DEPTH]; /* musl's, as they were before the free */
    uint8_t units[BIN_DEPTH];   /* up to the next slot */
    _Atomic uint32_t count;
} bins[BIN_COUNT];

static inline struct bin *bin_for(size_t bytes)
{
    struct bin *bin = &bins[(bytes + IB - 1) / UNIT];

    __asm__("" : "+r"(bin)); /* or GCC computes it again for each use */
    return bin;
}

static inline uint64_t claim(struct bin *bin)
{
    return atomic_exchange_explicit(&bin->count, BUSY, memory_order_acquire);
}

static inline void leave(struct bin *bin, uint64_t count)
{
    if (count != BUSY)
        atomic_store_explicit(&bin->count, count, memory_order_release);
}

static inline void *take_cached(struct bin *bin, size_t bytes)
{
    uint64_t count = claim(bin);

    if (count - 1 >= BIN_DEPTH) {
        leave(bin, count);
        return NULL;
    }
    unsigned char *block = bin->blocks[--count];

    block[-3] = bin->headers[count];
    if (bin->bytes[count] != bytes)
        set_size(block, block + (size_t)bin->units[count] * UNIT - IB, bytes);
    leave(bin, count);
    return block;
}

static inline bool put_in_cache(unsigned char *block)
{
    const struct meta *group = get_meta(block);

    if (group->sizeclass > LARGEST_CLASS)
        return false;
    size_t index = get_slot_index(block);
    unsigned char *end =
        group->mem->storage + (size_t)size_classes[group->sizeclass] * UNIT * (index + 1) - IB;
    size_t bytes = get_nominal_size(block, end);

    if (bytes > LARGEST_CACHED)
        return false;
    struct bin *bin = bin_for(bytes);
    uint64_t count = claim(bin);

    if (count >= BIN_DEPTH) {
        leave(bin, count);
        return false;
    }
    bin->blocks[count] = block;
    bin->bytes[count] = bytes;
    bin->headers[count] = block[-3];
    bin->units[count] = (size_t)(end + IB - block) / UNIT;
    block[-3] = FREED_HEADER;
    leave(bin, count + 1);
    return true;
}

/* A handler may make a call of lib/posix, which allocates. */
static void enter_musl(void)
{
    janus_hold_signals();
    own_state()->is_in_malloc = true;
}

static void leave_musl(void)
{
    own_state()->is_in_malloc = false;
    janus_release_signals();
}

static __attribute__((noinline)) void *allocate_uncached(size_t bytes)
{
    atomic_store_explicit(&janus_empty_malloc_cache, empty_cache, memory_order_relaxed);
    for (bool is_last_try = false;; is_last_try = true) {
        enter_musl();
        void *block = allocate(bytes);
        leave_musl();
        if (block || is_last_try)
            return block;
        empty_cache();
    }
}

static __attribute__((noinline)) void release_uncached(void *block)
{
    enter_musl();
    release(block);
    leave_musl();
}

void *__libc_malloc_impl(size_t bytes)
{
    void *block = bytes <= LARGEST_CACHED ? take_cached(bin_for(bytes), bytes) : NULL;

    return block ? block : allocate_uncached(bytes);
}

__attribute__((flatten)) void __libc_free(void *block)
{
    if (block && !put_in_cache(block))
        release_uncached(block);
}

/* musl keeps the last group of a size class for good, if it has often had to make one anew. */
static void release_empty_group(struct meta **active)
{
    struct mapinfo mapping = {0};

    enter_musl();
    wrlock();
    struct meta *group = *active;

    if (group && group->freeable &&
        (uint32_t)(group->avail_mask | group->freed_mask) == (2U << group->last_idx) - 1) {
        dequeue(active, group);
        if (*active)
            activate_group(*active);
        mapping = free_group(group);
    }
    unlock();
    leave_musl();
    if (mapping.len)
        munmap(mapping.base, mapping.len);
}

static void empty_cache(void)
{
    if (own_state()->is_in_malloc)
        return;
    for (struct bin *bin = bins; bin < bins + BIN_COUNT; bin++) {
        for (void *block; (block = take_cached(bin, 0));)
            release_uncached(block);
    }
    /* Upwards, since a group may lie in a slot of a larger class. */
    for (size_t size_class = 0; size_class < CLASS_COUNT; size_class++)
        release_empty_group(&ctx.active[size_class]);
}
