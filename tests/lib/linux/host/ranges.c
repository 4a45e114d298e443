/* lib/linux/memory/ranges.c against an array of pages. */
#include "lib/linux/memory/ranges.h"

#include <string.h>

#include "lib/posix/core/platform.h"
#include "lib/posix/files/pages.h"
#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

enum {
    UNITS = 200,
};

static struct inode {
    uint32_t references;
    struct list mappings;
} files[2];

static struct ranges ranges;
static struct range model[UNITS + 1]; /* each of one unit, or all zero */
static uint64_t allocations_left = UINT64_MAX;

void *posix_allocate(size_t bytes)
{
    return allocations_left && allocations_left-- ? calloc(1, bytes) : NULL;
}

void posix_free(void *block)
{
    free(block);
}

void posix_pages_hold(struct inode *file)
{
    file->references++;
}

void posix_pages_release(struct inode *file)
{
    CHECK(file->references--);
}

struct list *posix_pages_mappings(struct inode *file)
{
    return &file->mappings;
}

static uint64_t room_in_model(uint64_t bytes, uint64_t lowest, uint64_t highest)
{
    for (uint64_t at = highest, free = 0; at-- > lowest;) {
        free = model[at].end ? 0 : free + 1;
        if (free == bytes)
            return at;
    }
    return 0;
}

static bool continues_in_model(uint64_t at)
{
    const struct range *before = &model[at - 1], *here = &model[at];

    return before->end && here->end && before->protection == here->protection &&
           before->file == here->file && before->offset + !!before->file == here->offset &&
           !((before->flags ^ here->flags) & RANGE_LOCKED);
}

static uint32_t count_in_model(void)
{
    uint32_t count = 0;

    for (uint64_t at = 1; at < UNITS; at++)
        count += model[at].end && !continues_in_model(at);
    return count;
}

static void compare(const struct ranges *these)
{
    struct ranges sums = {0};

    for (uint64_t at = 1; at < UNITS; at++) {
        const struct range *range = ranges_at(these, at);

        CHECK(!range == !model[at].end);
        if (!range)
            continue;
        CHECK(range->file == model[at].file && range->protection == model[at].protection);
        CHECK(range_part(range, at, at + 1).offset == model[at].offset);
        CHECK((range->flags | RANGE_WRITTEN) == (model[at].flags | RANGE_WRITTEN));
        CHECK(range->flags >= model[at].flags);
        CHECK((range->start < at) == continues_in_model(at));
        sums.bytes++;
        sums.data_bytes += range_is_data(range);
        sums.locked_bytes += !!(range->flags & RANGE_LOCKED);
    }
    CHECK(these->count == count_in_model() && these->bytes == sums.bytes);
    CHECK(these->data_bytes == sums.data_bytes && these->locked_bytes == sums.locked_bytes);
}

static void check_files(void)
{
    uint32_t unlisted = 0;

    FOR_EACH_PIECE (piece, &ranges, 0, UNITS)
        unlisted += piece.file != NULL;
    for (struct inode *file = files; file < files + COUNT(files); file++) {
        uint32_t listed = 0;

        for (const struct list_node *each = file->mappings.first; each; each = each->next) {
            struct ranges *owner;
            const struct range *range = ranges_in_file(each, &owner);

            CHECK(owner == &ranges && range == ranges_at(owner, range->start) &&
                  range->file == file);
            listed++;
        }
        CHECK(listed == file->references);
        unlisted -= listed;
    }
    CHECK(!unlisted);
}

static void change(uint64_t *dice)
{
    const uint64_t start = 1 + below(dice, UNITS - 1), which = below(dice, 4);
    const uint64_t end = start + 1 + below(dice, ONE_OF(dice, 2, 8, 8, 60)) % (UNITS - start);
    const struct range range = {.start = start,
                                .end = end,
                                .file = which < 2 ? &files[which] : NULL,
                                .offset = which < 2 ? ONE_OF(dice, 0, start) : 0,
                                .flags = ONE_OF(dice, 0, 0, RANGE_WRITTEN, RANGE_LOCKED),
                                .protection = ONE_OF(dice, PROT_READ, PROT_WRITE)};
    const bool clears = below(dice, 3) == 0;
    struct range before[UNITS + 1];

    memcpy(before, model, sizeof model);
    for (uint64_t at = start; at < end; at++)
        model[at] = clears ? (struct range){0} : range_part(&range, at, at + 1);
    const uint64_t allowed = allocations_left = ONE_OF(dice, 0, 1, 2, 2);

    if (!(clears ? ranges_clear(&ranges, start, end) : ranges_put(&ranges, range))) {
        CHECK(count_in_model() > ranges.count + allowed);
        memcpy(model, before, sizeof model);
    }
}

static void copy(uint64_t *dice)
{
    struct ranges other = {0};
    const uint64_t allowed = allocations_left = below(dice, 2 * ranges.count + 1);

    CHECK(ranges_copy(&other, &ranges) == (allowed >= ranges.count));
    if (other.root)
        compare(&other);
    CHECK(ranges_find_room(&other, 3, 1, UNITS) ==
          (other.root ? room_in_model(3, 1, UNITS) : UNITS - 3));
    CHECK(ranges_clear(&other, 1, UNITS) && !other.count && !other.bytes);
}

static void random_changes(void)
{
    uint64_t dice = 1;

    for (int step = 0; step < 5000; step++) {
        change(&dice);
        if (step % 16 == 0)
            copy(&dice);
        compare(&ranges);
        check_files();

        const uint64_t bytes = 1 + below(&dice, 10);
        const uint64_t lowest = 1 + below(&dice, UNITS);
        const uint64_t highest = below(&dice, UNITS + 1);
        CHECK(ranges_find_room(&ranges, bytes, lowest, highest) ==
              room_in_model(bytes, lowest, highest));
    }
    CHECK(ranges_clear(&ranges, 1, UNITS));
    check_files();
    allocations_left = UINT64_MAX;
}

static bool put(uint64_t start, uint64_t end)
{
    return ranges_put(&ranges, (struct range){.start = start, .end = end});
}

static void the_limit(void)
{
    const uint64_t top = 4ULL * MAX_RANGES + 1;

    /* Downwards, past ever more gaps that are too small. */
    for (uint64_t i = 1; i <= MAX_RANGES; i++) {
        uint64_t start = ranges_find_room(&ranges, 4, 1, top);

        CHECK(start == top - 4 * i && put(start, start + 3));
    }
    CHECK(!put(top + 1, top + 2) && !ranges_clear(&ranges, 2, 3));
    CHECK(ranges_at(&ranges, 2)->start == 1 && ranges_at(&ranges, 2)->end == 4);
    CHECK(put(4, 5) && ranges_clear(&ranges, 2, 3));
    CHECK(ranges_clear(&ranges, 1, top) && !ranges_from(&ranges, 0));
}

int main(void)
{
    RUN(random_changes);
    RUN(the_limit);
    return 0;
}
