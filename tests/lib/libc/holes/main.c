/* What it costs to take and free a large block among few holes, and among many. */
#include <janus.h>

#include "tests/lib/libc/check.h"

enum {
    BLOCK_BYTES = 132 << 10, /* each is a mapping of its own */
    MOST_BLOCKS = 1600,
};

static void measure(int count)
{
    static void *volatile blocks[MOST_BLOCKS];

    for (int i = 0; i < count; i++)
        CHECK((blocks[i] = malloc(BLOCK_BYTES)));
    uint64_t start = janus_now();
    for (int i = 0; i < count; i += 2)
        free(blocks[i]);
    uint64_t freed = janus_now();
    void *volatile larger = malloc((size_t)2 * BLOCK_BYTES);
    printf("%d blocks: free %lu, malloc %lu\n", count, (freed - start) / (count / 2),
           janus_now() - freed);
    free(larger);
    for (int i = 1; i < count; i += 2)
        free(blocks[i]);
}

int main(void)
{
    measure(MOST_BLOCKS / 16);
    measure(MOST_BLOCKS);
    return 0;
}
