/* Keeps a few freed blocks of two sizes, so that a packet does not cost a malloc and a free. */
#include "blocks.h"

#include <arch/cc.h>
#include <stdlib.h>

enum {
    SMALL_BYTES = 304,   /* control blocks, and packets of a typical request or reply */
    PACKET_BYTES = 1584, /* a full packet with lwIP's header */
    SPARE_BLOCKS = 24,   /* a window's worth */
};

struct shelf {
    size_t block_bytes;
    struct block *first;
    unsigned count;
};

/* What comes before the bytes that lwIP sees. */
struct block {
    struct shelf *shelf; /* NULL if it is too large for either */
    struct block *next;
};

bool lwip_port_out_of_memory;

static struct shelf small = {.block_bytes = SMALL_BYTES};
static struct shelf packets = {.block_bytes = PACKET_BYTES};

void *lwip_port_allocate(size_t size)
{
    struct shelf *shelf = size <= SMALL_BYTES ? &small : size <= PACKET_BYTES ? &packets : NULL;
    struct block *block = shelf ? shelf->first : NULL;

    if (block) {
        shelf->first = block->next;
        shelf->count--;
        return block + 1;
    }
    block = malloc(sizeof *block + (shelf ? shelf->block_bytes : size));
    if (!block) {
        lwip_port_out_of_memory = true;
        return NULL;
    }
    block->shelf = shelf;
    return block + 1;
}

void lwip_port_free(void *bytes)
{
    struct block *block = (struct block *)bytes - 1;
    struct shelf *shelf = block->shelf;

    if (!shelf || shelf->count == SPARE_BLOCKS) {
        free(block);
        return;
    }
    block->next = shelf->first;
    shelf->first = block;
    shelf->count++;
}
