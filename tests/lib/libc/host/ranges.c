/* Random changes to the tree of ranges, beside an array with the state of each page. */
#include "lib/libc/memory/ranges.h"

#include <string.h>

#include "tests/lib/libc/check.h"

enum {
    PAGES = 700,
    ROUNDS = 4000,
};

static uint8_t model[PAGES];

/* Returns its height. Ranges must be as long as they can be. */
static uint32_t check_tree(const struct range *tree, uint32_t *next, uint32_t *count)
{
    if (!tree)
        return 0;
    uint32_t lower = check_tree(tree->children[0], next, count);

    CHECK(tree->start == *next && tree->start < tree->end && tree->end <= PAGES);
    CHECK(!tree->start || model[tree->start - 1] != tree->state);
    for (; *next < tree->end; ++*next)
        CHECK(model[*next] == tree->state);
    ++*count;
    uint32_t upper = check_tree(tree->children[1], next, count);

    CHECK(lower <= upper + 1 && upper <= lower + 1);
    return 1 + (lower > upper ? lower : upper);
}

static void check_search(const struct ranges *ranges, uint32_t pages)
{
    uint32_t end = 0, run = 0, found = 0;

    for (; end < PAGES && run < pages; end++)
        run = model[end] == RANGE_FREE ? run + 1 : 0;
    CHECK(janus_ranges_find_free(ranges, pages, &found) == (run == pages));
    CHECK(run < pages || found == end - pages);
}

int main(int count, char **arguments)
{
    static struct range nodes[PAGES + NODES_FOR_A_CHANGE];
    struct ranges ranges = {0};

    CHECK(count == 2);
    unsigned seed = strtoul(arguments[1], NULL, 10);
    janus_ranges_add_spares(&ranges, nodes, PAGES + NODES_FOR_A_CHANGE);
    janus_ranges_init(&ranges, PAGES);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t start = rand_r(&seed) % PAGES, spares = ranges.spare_count, next = 0, used = 0;
        uint32_t end = start + 1 + rand_r(&seed) % (round % 50 ? 4 : PAGES);
        uint8_t state = rand_r(&seed) % 3;

        end = end < PAGES ? end : PAGES;
        janus_ranges_set(&ranges, start, end, state);
        memset(model + start, state, end - start);
        check_tree(ranges.root, &next, &used);
        CHECK(next == PAGES && used + ranges.spare_count == PAGES + NODES_FOR_A_CHANGE);
        CHECK(spares <= ranges.spare_count + NODES_FOR_A_CHANGE);
        CHECK(janus_range_at(&ranges, start)->state == state);
        check_search(&ranges, 1 + rand_r(&seed) % 12);
    }
    return puts("agreed") < 0;
}
