/* The Internet checksum, eight bytes to an instruction; lwIP's own takes two or four in a loop. */
#include <arch/cc.h>
#include <string.h>

/* Adds the next `size` bytes. Little-endian zero padding keeps each in its half of a word. */
static inline uint64_t add_next(uint64_t sum, const unsigned char **next, size_t size)
{
    uint64_t word = 0;

    memcpy(&word, *next, size);
    *next += size;
    sum += word;
    return sum + (sum < word);
}

/* The compiler would not keep the carry in its flag from one word to the next. */
static inline uint64_t add_block(uint64_t sum, const unsigned char **next)
{
#ifdef __x86_64__
    __asm__("addq (%1), %0; adcq 8(%1), %0; adcq 16(%1), %0; adcq 24(%1), %0; adcq $0, %0"
            : "+&r"(sum)
            : "r"(*next), "m"(*(const unsigned char(*)[32]) * next)
            : "cc");
    *next += 32;
#else /* a test's host */
    for (int word = 0; word < 4; word++)
        sum = add_next(sum, next, 8);
#endif
    return sum;
}

uint16_t lwip_port_checksum(const void *bytes, int length)
{
    const unsigned char *next = bytes;
    const unsigned char *blocks_end = next + (length & ~31);
    uint64_t sum = 0;

    while (next < blocks_end)
        sum = add_block(sum, &next);
    if (length & 16)
        sum = add_next(add_next(sum, &next, 8), &next, 8);
    if (length & 8)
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
