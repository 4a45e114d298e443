#include "memory.h"

#include "lib/posix/core/platform.h"

enum {
    SMALL_SIZES = 4,
    SIZES = 5,
    PARTS = 8, /* of the component's memory. Queues leave the last one to the program. */
    LOOKS_IN_A_PART = 8,
#ifdef __SANITIZE_ADDRESS__
    SPARE_BLOCKS = 0, /* they would hide a use after free */
#else
    SPARE_BLOCKS = 8,
#endif
};

struct block {
    uint32_t bytes;
    uint32_t size; /* its index, or SIZES */
    struct block *next_spare[];
};

/* A segment's record, a short packet, a middling one, a full one, and loopback's longest. */
static const uint32_t sizes[SIZES] = {56, 248, 632, 1656, 16600};
static const int reserve[SIZES] = {8, 8, 0, 8, 1};

/* Beyond the reserve, a few small blocks are kept so that a request needs no malloc. */
static struct block *spares[SIZES];
static int surplus[SIZES];
static bool has_reserve, owes_reserve;

static uint64_t held_bytes, total_bytes;
static int64_t credit; /* bytes that may be taken before the next look at what is left */

/* They may always try for one part, since the allocator may have it although none seems left. */
static bool may_grow(void)
{
    if (credit <= 0) {
        const struct room room = posix_room();
        const uint64_t part = room.total / PARTS;

        total_bytes = room.total;
        credit = room.left > part || held_bytes < part ? (int64_t)(part / LOOKS_IN_A_PART) : 0;
    }
    return credit > 0;
}

bool posix_inet_is_tight(void)
{
    return total_bytes && held_bytes > total_bytes / 2;
}

static void *take_spare(uint32_t size)
{
    struct block *block = spares[size];

    spares[size] = block->next_spare[0];
    surplus[size]--;
    return block + 1;
}

static void *new_block(size_t bytes, uint32_t size)
{
    struct block *block = posix_allocate(sizeof *block + bytes);

    if (!block)
        return NULL;
    held_bytes += bytes;
    credit -= (int64_t)bytes;
    *block = (struct block){.bytes = bytes, .size = size};
    return block + 1;
}

static void *allocate(size_t bytes)
{
    for (uint32_t size = 0; size < SMALL_SIZES; size++)
        if (bytes <= sizes[size])
            return surplus[size] > 0 ? take_spare(size) : new_block(sizes[size], size);
    return new_block(bytes, SIZES);
}

void *posix_inet_allocate(size_t bytes)
{
    return may_grow() ? allocate(bytes) : NULL;
}

void posix_inet_free(void *bytes)
{
    struct block *block = (struct block *)bytes - 1;

    if (block->size == SIZES || surplus[block->size] >= SPARE_BLOCKS) {
        held_bytes -= block->bytes;
        posix_free(block);
        return;
    }
    block->next_spare[0] = spares[block->size];
    spares[block->size] = block;
    surplus[block->size]++;
}

size_t posix_inet_block_bytes(const void *block)
{
    return ((const struct block *)block - 1)->bytes;
}

bool posix_inet_keep_reserve(void)
{
    if (has_reserve && !owes_reserve)
        return may_grow();
    for (uint32_t size = 0; size < SIZES && !has_reserve; size++)
        surplus[size] -= reserve[size];
    has_reserve = true;
    owes_reserve = false;
    for (uint32_t size = 0; size < SIZES; size++) {
        for (void *block; surplus[size] < 0 && (block = new_block(sizes[size], size));)
            posix_inet_free(block);
        owes_reserve |= surplus[size] < 0;
    }
    return !owes_reserve && may_grow();
}

void *posix_inet_allocate_urgently(size_t bytes)
{
    void *block = allocate(bytes);
    uint32_t end = bytes <= sizes[SMALL_SIZES - 1] ? SMALL_SIZES : SIZES;

    for (uint32_t size = 0; !block && size < end; size++) {
        if (bytes <= sizes[size] && spares[size]) {
            block = take_spare(size);
            owes_reserve = true;
        }
    }
    return block;
}
