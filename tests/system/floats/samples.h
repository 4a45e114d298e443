/* Seeded numbers that favour the edges, and a digest of results. No x87 instruction is needed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

static uint64_t seed = 1;
static uint64_t digest;

static inline uint64_t below(uint64_t limit)
{
    seed ^= seed << 13;
    seed ^= seed >> 7;
    seed ^= seed << 17;
    return seed % limit;
}

static inline uint64_t any_exponent(int bits)
{
    const uint64_t top = (1ULL << bits) - 1;
    const uint64_t choices[] = {0,
                                top,
                                below(top),
                                below(60),
                                top - below(60),
                                top / 4 - below(30),
                                top / 2 + below(128) - 64,
                                top / 2 + below(16) - 4,
                                top / 2 + below(4) - 2};

    return choices[below(sizeof choices / sizeof *choices)];
}

/* Often short, so that whole numbers, ties and exact results occur. */
static inline uint64_t any_fraction(int bits)
{
    const uint64_t all = (1ULL << bits) - 1;
    const uint64_t choices[] = {0, all, below(8), below(16) << (bits - 4), below(all), below(all)};

    return choices[below(sizeof choices / sizeof *choices)];
}

/* A NaN is quiet: C says nothing of the others. */
static inline uint64_t fraction_for(bool is_top_exponent, int bits)
{
    uint64_t fraction = any_fraction(bits);

    return fraction | (uint64_t)(is_top_exponent && fraction) << (bits - 1);
}

static inline uint64_t any_bits(int exponent_bits, int fraction_bits)
{
    uint64_t sign = below(3) == 0;
    uint64_t exponent = any_exponent(exponent_bits);
    uint64_t fraction = fraction_for((exponent + 1) >> exponent_bits, fraction_bits);

    return (sign << exponent_bits | exponent) << fraction_bits | fraction;
}

union extended {
    uint64_t words[2];
    long double value;
};

static inline void any_extended(union extended *number)
{
    uint64_t exponent = any_exponent(15);

    number->words[0] = (uint64_t)(exponent != 0) << 63 | fraction_for((exponent + 1) >> 15, 63);
    number->words[1] = (uint64_t)(below(3) == 0) << 15 | exponent;
}

static inline double any_double(void)
{
    return (union {
               uint64_t bits;
               double value;
           }){any_bits(11, 52)}
        .value;
}

static inline float any_float(void)
{
    return (union {
               uint32_t bits;
               float value;
           }){any_bits(8, 23)}
        .value;
}

/* Up to 25 digits, which is more than any type holds, with any exponent that a double can have. */
static inline void any_literal(char text[static 64])
{
    int is_hexadecimal = below(5) == 0;
    int range = (below(2) ? 50 : 330) * (is_hexadecimal ? 4 : 1);

    text += sprintf(text, is_hexadecimal ? "0x%d." : "%d.", (int)below(10));
    for (uint64_t digits = below(25); digits; digits--)
        *text++ = (char)('0' + below(10));
    (void)sprintf(text, is_hexadecimal ? "p%d" : "e%d", (int)below(2 * (uint64_t)range) - range);
}

static inline void absorb(const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        digest = (digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3 + 1;
}

static inline void report(const char *name)
{
    (void)printf("%s %lx\n", name, digest);
    digest = 0;
    seed = 1;
}
