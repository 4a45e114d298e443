/* The library OS's allocator. A page holds small blocks of one size; a large one has whole pages.
 */
#include <string.h>

#include "lib/containers/list.h"
#include "lib/linux/memory.h"
#include "lib/posix/core/platform.h"
#include "window.h"

struct free_block {
    struct free_block *next;
};

/* It starts its page, so only a large block is aligned to one. */
struct slab {
    struct list_node with_room;
    struct free_block *freed;
    uint16_t untouched; /* the offset from which no block has been given out yet */
    uint16_t used;
    uint8_t class;
} __attribute__((aligned(64)));

/* The larger ones are the most that fit so many times. */
static const uint16_t sizes[] = {16,  32,  48,  64,  96,  128,  192,  256,
                                 336, 448, 576, 672, 800, 1008, 1344, 2016};

enum {
    CLASSES = sizeof sizes / sizeof *sizes,
};

static struct list slabs_with_room[CLASSES];

static struct slab *slab_with_room(unsigned class)
{
    struct list *list = &slabs_with_room[class];

    if (list->first)
        return CONTAINER_OF(list->first, struct slab, with_room);
    struct slab *slab = window_take(1, false);

    if (slab) {
        *slab = (struct slab){.untouched = sizeof *slab, .class = class};
        list_append(list, &slab->with_room);
    }
    return slab;
}

void *posix_allocate(size_t bytes)
{
    unsigned class = 0;

    if (bytes > sizes[CLASSES - 1])
        return window_take((bytes - 1) / PAGE_BYTES + 1, true);
    while (sizes[class] < bytes)
        class ++;
    struct slab *slab = slab_with_room(class);

    if (!slab)
        return NULL;
    void *block = slab->freed;

    if (block) {
        slab->freed = slab->freed->next;
    } else {
        block = (char *)slab + slab->untouched;
        slab->untouched += sizes[class];
    }
    slab->used++;
    if (!slab->freed && slab->untouched + sizes[class] > PAGE_BYTES)
        list_remove(&slab->with_room);
    return memset(block, 0, bytes);
}

void posix_free(void *block)
{
    struct slab *slab = (struct slab *)page_floor((uint64_t)block);
    struct free_block *freed = block;

    if (!block)
        return;
    if (block == slab) {
        window_give(block);
    } else if (--slab->used) {
        freed->next = slab->freed;
        slab->freed = freed;
        list_append(&slabs_with_room[slab->class], &slab->with_room);
    } else {
        list_remove(&slab->with_room);
        window_give(slab);
    }
}
