/* lib/linux/ranges.c against an array of pages. */
#include "lib/linux/ranges.h"

#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

enum {
    UNITS = 200,
    FILE_START = 1000,
};

static struct range model[UNITS + 1]; /* each of one unit, or all zero */

static uint64_t room_in_model(uint64_t bytes, uint64_t lowest, uint64_t highest)
{
    for (uint64_t at = highest, free = 0; at-- > lowest;) {
        free = model[at].end ? 0 : free + 1;
        if (free == bytes)
            return at;
    }
    return 0;
}

static void compare(void)
{
    for (uint64_t at = 1; at < UNITS; at++) {
        const struct range *range = ranges_at(at);
        const struct range *before = &model[at - 1];

        CHECK(!range == !model[at].end);
        if (!range)
            continue;
        CHECK(range_part(range, at, at + 1).file == model[at].file);
        CHECK(range->protection == model[at].protection);
        CHECK((range->start < at) == (before->end && before->protection == range->protection &&
                                      before->file + !!before->file == model[at].file));
    }
}

static void random_changes(void)
{
    uint64_t dice = 1;

    for (int step = 0; step < 10000; step++) {
        const uint64_t start = 1 + below(&dice, UNITS - 1);
        const uint64_t end = start + 1 + below(&dice, ONE_OF(&dice, 2, 8, 8, 60)) % (UNITS - start);
        const struct range range = {start, end, ONE_OF(&dice, 0, FILE_START, FILE_START + start),
                                    (int)below(&dice, 2)};
        const bool clears = below(&dice, 3) == 0;

        CHECK(clears ? ranges_clear(start, end) : ranges_put(range));
        for (uint64_t at = start; at < end; at++)
            model[at] = clears ? (struct range){0} : range_part(&range, at, at + 1);
        compare();

        const uint64_t bytes = 1 + below(&dice, 10);
        const uint64_t lowest = 1 + below(&dice, UNITS);
        const uint64_t highest = below(&dice, UNITS + 1);
        CHECK(ranges_find_room(bytes, lowest, highest) == room_in_model(bytes, lowest, highest));
    }
    CHECK(ranges_clear(1, UNITS));
}

static void the_limit(void)
{
    const uint64_t top = 4ULL * MAX_RANGES + 1;

    /* Downwards, past ever more gaps that are too small. */
    for (uint64_t i = 1; i <= MAX_RANGES; i++) {
        uint64_t start = ranges_find_room(4, 1, top);

        CHECK(start == top - 4 * i && ranges_put((struct range){start, start + 3, 0, 1}));
    }
    CHECK(!ranges_put((struct range){top + 1, top + 2, 0, 1}) && !ranges_clear(2, 3));
    CHECK(ranges_at(2)->start == 1 && ranges_at(2)->end == 4);
    CHECK(ranges_put((struct range){4, 5, 0, 1}) && ranges_clear(2, 3));
    CHECK(ranges_clear(1, top) && !ranges_from(0));
}

int main(void)
{
    RUN(random_changes);
    RUN(the_limit);
    return 0;
}
