/* A process's table of descriptors. */
#include <string.h>

#include "calls.h"
#include "process.h"
#include "waits.h"

enum {
    CLOSES_ON_EXEC = 1,
    WORD_BITS = 64,
    CLOSE_RANGE_UNSHARES = 2,
    CLOSE_RANGE_MARKS = 4,
};

static struct descriptor_table *own_table(void)
{
    return &posix_current()->descriptors;
}

static size_t words_for(size_t bits)
{
    return (bits + WORD_BITS - 1) / WORD_BITS;
}

static uint64_t *full_words(const struct descriptor_table *table)
{
    return table->taken + words_for(table->capacity);
}

static uint64_t bit_of(size_t index)
{
    return 1ULL << index % WORD_BITS;
}

struct description *posix_description_at(const struct descriptor_table *table, unsigned descriptor)
{
    return descriptor < table->capacity
               ? (struct description *)(table->slots[descriptor] & ~(uintptr_t)CLOSES_ON_EXEC)
               : NULL;
}

static long make_room(struct descriptor_table *table, uint32_t descriptor)
{
    uint32_t capacity = POSIX_FIRST_DESCRIPTORS;

    if (descriptor < table->capacity)
        return 0;
    while (capacity <= descriptor)
        capacity *= 2;
    size_t words = words_for(capacity), words_before = words_for(table->capacity);
    size_t bytes = (capacity + words + words_for(words)) * sizeof(uint64_t);
    uint64_t *room = bytes <= sizeof table->first_room ? table->first_room : posix_allocate(bytes);

    if (!room)
        return -ENOMEM;
    if (table->slots) {
        memcpy(room, table->slots, table->capacity * sizeof *room);
        memcpy(room + capacity, table->taken, words_before * sizeof *room);
        memcpy(room + capacity + words, full_words(table), words_for(words_before) * sizeof *room);
    }
    if (table->slots != table->first_room)
        posix_free(table->slots);
    table->slots = room;
    table->taken = room + capacity;
    table->capacity = capacity;
    return 0;
}

/* The first from `least` on that is 0. Those past the words' end are. */
static size_t first_clear(const uint64_t *words, size_t count, size_t least)
{
    for (; least / WORD_BITS < count; least += WORD_BITS - least % WORD_BITS) {
        uint64_t clear = ~words[least / WORD_BITS] >> least % WORD_BITS;

        if (clear)
            return least + __builtin_ctzll(clear);
    }
    return least;
}

static size_t lowest_free(const struct descriptor_table *table, size_t least)
{
    size_t words = words_for(table->capacity), word = least / WORD_BITS;

    if (word >= words)
        return least;
    size_t found = first_clear(table->taken, word + 1, least);

    if (found / WORD_BITS == word)
        return found;
    word = first_clear(full_words(table), words_for(words), word + 1);
    return first_clear(table->taken, words, word * WORD_BITS);
}

static long take(struct descriptor_table *table, uint32_t descriptor)
{
    size_t word = descriptor / WORD_BITS;

    if (make_room(table, descriptor) < 0)
        return -ENOMEM;
    table->taken[word] |= bit_of(descriptor);
    if (table->taken[word] == UINT64_MAX)
        full_words(table)[word / WORD_BITS] |= bit_of(word);
    return descriptor;
}

long posix_reserve_descriptor(int least)
{
    struct posix_process *process = posix_current();
    size_t descriptor = lowest_free(&process->descriptors, least);

    return descriptor < process->descriptor_limit ? take(&process->descriptors, descriptor)
                                                  : -EMFILE;
}

void posix_abandon_descriptor(int descriptor)
{
    struct descriptor_table *table = own_table();
    size_t word = descriptor / WORD_BITS;

    table->slots[descriptor] = 0;
    table->taken[word] &= ~bit_of(descriptor);
    full_words(table)[word / WORD_BITS] &= ~bit_of(word);
}

long posix_fill_descriptor(int descriptor, struct description *description, int flags)
{
    own_table()->slots[descriptor] =
        (uintptr_t)description | (flags & O_CLOEXEC ? CLOSES_ON_EXEC : 0);
    description->descriptors++;
    return descriptor;
}

long posix_install_from(int least, struct description *description, int flags)
{
    long descriptor = posix_reserve_descriptor(least);

    if (descriptor >= 0)
        return posix_fill_descriptor((int)descriptor, description, flags);
    posix_put(description);
    return descriptor;
}

long posix_install_pair(struct description *pair[2], int flags, int *callers)
{
    int both[2] = {(int)posix_reserve_descriptor(0), (int)posix_reserve_descriptor(0)};
    long status = both[0] < 0   ? both[0]
                  : both[1] < 0 ? both[1]
                                : posix_copy_out(callers, both, sizeof both);

    for (int i = 0; i < 2; i++) {
        if (status == 0) {
            posix_fill_descriptor(both[i], pair[i], flags);
            continue;
        }
        if (both[i] >= 0)
            posix_abandon_descriptor(both[i]);
        posix_put(pair[i]);
    }
    return status;
}

struct description *posix_get_any(int descriptor)
{
    struct description *description = posix_description_at(own_table(), descriptor);

    if (description)
        posix_hold(description);
    return description;
}

struct description *posix_get(int descriptor)
{
    struct description *description = posix_description_at(own_table(), descriptor);

    if (!description || description->flags & O_PATH)
        return NULL;
    posix_hold(description);
    return description;
}

bool posix_is_marked(const struct descriptor_table *table, int descriptor)
{
    return table->slots[descriptor] & CLOSES_ON_EXEC;
}

bool posix_closes_on_exec(int descriptor)
{
    return posix_is_marked(own_table(), descriptor);
}

void posix_set_close_on_exec(int descriptor, bool closes)
{
    struct descriptor_table *table = own_table();

    table->slots[descriptor] =
        (uintptr_t)posix_description_at(table, descriptor) | (closes ? CLOSES_ON_EXEC : 0);
}

/* Its descriptor is gone already, since this may wait. */
static void let_go(struct description *description)
{
    description->descriptors--;
    if (description->kind->closed)
        description->kind->closed(description);
    posix_put(description);
}

long posix_close_descriptor(int descriptor)
{
    struct description *description = posix_description_at(own_table(), descriptor);

    if (!description)
        return -EBADF;
    posix_abandon_descriptor(descriptor);
    let_go(description);
    return 0;
}

static long close_descriptors(unsigned first, unsigned last, unsigned flags)
{
    if (first > last || flags & ~(CLOSE_RANGE_UNSHARES | CLOSE_RANGE_MARKS))
        return -EINVAL;
    for (unsigned each = first; each <= last && each < own_table()->capacity; each++) {
        if (!(flags & CLOSE_RANGE_MARKS))
            posix_close_descriptor((int)each);
        else if (posix_description_at(own_table(), each))
            posix_set_close_on_exec((int)each, true);
    }
    return 0;
}

void posix_end_process(void)
{
    close_descriptors(0, UINT32_MAX, 0);
    if (posix_outside)
        posix_outside->drain();
}

long posix_copy_descriptors(struct descriptor_table *copy)
{
    const struct descriptor_table *original = own_table();

    /* From the highest down, so that only the first can need memory. */
    for (uint32_t each = original->capacity; each--;) {
        struct description *description = posix_description_at(original, each);

        if (!description)
            continue;
        if (take(copy, each) < 0)
            return -ENOMEM;
        copy->slots[each] = original->slots[each];
        description->descriptors++;
        posix_hold(description);
    }
    return 0;
}

static long duplicate(int descriptor)
{
    struct description *description = posix_get_any(descriptor);

    return description ? posix_install(description, 0) : -EBADF;
}

static long duplicate_onto(int from, unsigned to, int flags)
{
    struct descriptor_table *table = own_table();
    struct description *description = posix_description_at(table, from);
    struct description *replaced = posix_description_at(table, to);

    if (flags & ~O_CLOEXEC || (unsigned)from == to)
        return -EINVAL;
    if (!description || to >= posix_current()->descriptor_limit)
        return -EBADF;
    if (!replaced && lowest_free(table, to) != to)
        return -EBUSY;
    if (take(table, to) < 0)
        return -ENOMEM;
    posix_hold(description);
    posix_fill_descriptor((int)to, description, flags);
    if (replaced)
        let_go(replaced);
    return to;
}

static long if_open(int descriptor)
{
    return posix_description_at(own_table(), descriptor) ? descriptor : -EBADF;
}

POSIX_CALL(close, posix_close_descriptor((int)a));
POSIX_CALL(close_range, close_descriptors(a, b, c));
POSIX_CALL(dup, duplicate((int)a));
POSIX_CALL(dup2, (int)a == (int)b ? if_open((int)a) : duplicate_onto((int)a, b, 0));
POSIX_CALL(dup3, duplicate_onto((int)a, b, (int)c));
