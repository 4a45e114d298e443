#include "memory.h"

#include "lib/posix/core/platform.h"

enum {
    SIZES = 4,
    RESERVE_BYTES = 40 << 10,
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

/* A segment's record, a short packet, a middling one and a full one. */
static const uint32_t sizes[SIZES] = {56, 248, 632, 1656};

/* A few blocks of each size are kept, so that a request needs no malloc. */
static struct block *spares[SIZES];
static unsigned spare_counts[SIZES];

static void *reserve;

void *posix_inet_allocate(size_t bytes)
{
    uint32_t size = 0;
    struct block *block;

    while (size < SIZES && bytes > sizes[size])
        size++;
    if (size < SIZES && spares[size]) {
        block = spares[size];
        spares[size] = block->next_spare[0];
        spare_counts[size]--;
        return block + 1;
    }
    bytes = size < SIZES ? sizes[size] : bytes;
    block = posix_allocate(sizeof *block + bytes);
    if (!block)
        return NULL;
    *block = (struct block){.bytes = bytes, .size = size};
    return block + 1;
}

void posix_inet_free(void *bytes)
{
    struct block *block = (struct block *)bytes - 1;

    if (block->size == SIZES || spare_counts[block->size] == SPARE_BLOCKS) {
        posix_free(block);
        return;
    }
    block->next_spare[0] = spares[block->size];
    spares[block->size] = block;
    spare_counts[block->size]++;
}

size_t posix_inet_block_bytes(const void *block)
{
    return ((const struct block *)block - 1)->bytes;
}

bool posix_inet_keep_reserve(void)
{
    if (!reserve)
        reserve = posix_allocate(RESERVE_BYTES);
    return reserve;
}

void *posix_inet_allocate_urgently(size_t bytes)
{
    void *block = posix_inet_allocate(bytes);

    if (block || !reserve)
        return block;
    posix_free(reserve);
    reserve = NULL;
    return posix_inet_allocate(bytes);
}
