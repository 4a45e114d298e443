/* The Internet checksum, eight bytes at a time; lwIP's own takes two or four. */
#include <arch/cc.h>
#include <string.h>

static inline uint64_t add_around(uint64_t sum, uint64_t word)
{
    sum += word;
    return sum + (sum < word);
}

/* Adds the next `size` bytes. Little-endian zero padding keeps each in its half of a word. */
static inline uint64_t add_next(uint64_t sum, const unsigned char **next, size_t size)
{
    uint64_t word = 0;

    memcpy(&word, *next, size);
    *next += size;
    return add_around(sum, word);
}

uint16_t lwip_port_checksum(const void *bytes, int length)
{
    const unsigned char *next = bytes;
    const unsigned char *words_end = next + (length & ~7);
    uint64_t sum = 0;

    while (next < words_end)
        sum = add_next(sum, &next, 8);
    if (length & 4)
        sum = add_next(sum, &next, 4);
    if (length & 2)
        sum = add_next(sum, &next, 2);
    if (length & 1)
        sum = add_next(sum, &next, 1);

    /* Adding a number to itself rotated by half leaves the folded sum in its upper half. */
    uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);
    return (uint16_t)((half + (half << 16 | half >> 16)) >> 16);
}
