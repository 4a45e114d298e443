/*
 * Copying, filling and comparing with SSE2. musl's versions start a `rep` instruction or go byte
 * by byte, which is slow for the short lengths that dominate. Short lengths take no loop here:
 * two pieces, one from each end, overlap as far as they must.
 */
#include <stdint.h>
#include <string.h>

typedef char vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t bytes8 __attribute__((aligned(1), may_alias));
typedef uint32_t bytes4 __attribute__((aligned(1), may_alias));

enum {
    BLOCK = 64,
    /* From here on, a string instruction has earned its cost of starting. */
    LONG_LENGTH = 2048,
};

struct block {
    vector first, second, third, fourth;
};

static inline vector load(const char *from)
{
    return *(const vector *)from;
}

static inline void store(char *to, vector value)
{
    *(vector *)to = value;
}

static inline struct block load_block(const char *from)
{
    return (struct block){load(from), load(from + 16), load(from + 32), load(from + 48)};
}

static inline void store_block(char *to, struct block block)
{
    store(to, block.first);
    store(to + 16, block.second);
    store(to + 32, block.third);
    store(to + 48, block.fourth);
}

/* Both pieces are read before either is written, so the ranges may overlap. */
#define COPY_ENDS(type, to, from, length)                                                          \
    do {                                                                                           \
        type head = *(const type *)(from);                                                         \
        type tail = *(const type *)((from) + (length) - sizeof(type));                             \
        *(type *)(to) = head;                                                                      \
        *(type *)((to) + (length) - sizeof(type)) = tail;                                          \
    } while (0)

static inline void copy_up_to_32(char *to, const char *from, size_t length)
{
    if (length >= 16) {
        COPY_ENDS(vector, to, from, length);
    } else if (length >= 8) {
        COPY_ENDS(bytes8, to, from, length);
    } else if (length >= 4) {
        COPY_ENDS(bytes4, to, from, length);
    } else if (length > 0) {
        char middle = from[length / 2];

        COPY_ENDS(char, to, from, length);
        to[length / 2] = middle;
    }
}

static inline void copy_up_to_64(char *to, const char *from, size_t length)
{
    vector second = load(from + 16), third = load(from + length - 32);

    COPY_ENDS(vector, to, from, length);
    store(to + 16, second);
    store(to + length - 32, third);
}

static inline void copy_upwards(char *to, const char *from, size_t length)
{
    size_t last = length - BLOCK;
    struct block tail = load_block(from + last);

    for (size_t at = 0; at < last; at += BLOCK)
        store_block(to + at, load_block(from + at));
    store_block(to + last, tail);
}

static inline void copy_downwards(char *to, const char *from, size_t length)
{
    struct block head = load_block(from);

    for (size_t end = length; end > BLOCK; end -= BLOCK)
        store_block(to + end - BLOCK, load_block(from + end - BLOCK));
    store_block(to, head);
}

static inline void copy_apart(char *to, const char *from, size_t length)
{
    size_t words = length / 8;

    *(bytes8 *)(to + length - 8) = *(const bytes8 *)(from + length - 8);
    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
}

void *memmove(void *to, const void *from, size_t length)
{
    if (length <= 32)
        copy_up_to_32(to, from, length);
    else if (length <= BLOCK)
        copy_up_to_64(to, from, length);
    else if ((uintptr_t)to - (uintptr_t)from < length)
        copy_downwards(to, from, length);
    else if (length < LONG_LENGTH || (uintptr_t)from - (uintptr_t)to < length)
        copy_upwards(to, from, length);
    else
        copy_apart(to, from, length);
    return to;
}

/* By way of a macro, so that the alias follows if a test renames the functions. */
#define QUOTED(name) #name
#define ALIAS_OF(name) __attribute__((alias(QUOTED(name))))

void *memcpy(void *restrict to, const void *restrict from, size_t length) ALIAS_OF(memmove);

static inline void fill_long(char *to, uint64_t word, size_t length)
{
    size_t words = length / 8;

    *(bytes8 *)(to + length - 8) = word;
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(word) : "memory");
}

void *memset(void *start, int value, size_t length)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    char *to = start;
    uint64_t word = (unsigned char)value * 0x0101010101010101ULL;
    vector wide = (vector)(pair){word, word};

    if (length < 16) {
        if (length >= 8)
            *(bytes8 *)to = *(bytes8 *)(to + length - 8) = word;
        else if (length >= 4)
            *(bytes4 *)to = *(bytes4 *)(to + length - 4) = (uint32_t)word;
        else if (length > 0)
            to[0] = to[length / 2] = to[length - 1] = (char)value;
    } else if (length <= BLOCK) {
        store(to, wide);
        store(to + length - 16, wide);
        if (length > 32) {
            store(to + 16, wide);
            store(to + length - 32, wide);
        }
    } else if (length < LONG_LENGTH) {
        struct block block = {wide, wide, wide, wide};

        for (size_t at = 0; at < length - BLOCK; at += BLOCK)
            store_block(to + at, block);
        store_block(to + length - BLOCK, block);
    } else {
        fill_long(to, word, length);
    }
    return start;
}

/* One bit for each of 16 bytes, set where they differ. */
static inline unsigned differences(const char *left, const char *right)
{
    return __builtin_ia32_pmovmskb128((vector)(load(left) == load(right))) ^ 0xffff;
}

int memcmp(const void *first, const void *second, size_t length)
{
    const char *left = first, *right = second;
    size_t at = 0;

    while (length - at >= 16 && !differences(left + at, right + at))
        at += 16;
    if (at == length)
        return 0;
    while (length - at >= 4 && *(const bytes4 *)(left + at) == *(const bytes4 *)(right + at))
        at += 4;
    for (; at < length; at++) {
        if (left[at] != right[at])
            return (unsigned char)left[at] - (unsigned char)right[at];
    }
    return 0;
}
