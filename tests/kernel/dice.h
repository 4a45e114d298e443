/* Seeded choices for fuzzers. */
#pragma once

#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(dice, ...)                                                                          \
    (((const uint64_t[]){__VA_ARGS__})[below(dice, COUNT(((const uint64_t[]){__VA_ARGS__})))])

/* SplitMix64. */
static inline uint64_t roll(uint64_t *dice)
{
    uint64_t bits = *dice += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint64_t below(uint64_t *dice, uint64_t limit)
{
    return roll(dice) % limit;
}

/* Mostly a power of two or its neighbour, as nearly every limit and address boundary is. */
static inline uint64_t boundary(uint64_t *dice)
{
    uint64_t power = 1ULL << below(dice, below(dice, 2) ? 16 : 64);

    return ONE_OF(dice, power - 1, power, power + 1, -power, power | below(dice, 8), roll(dice));
}
