/* ChaCha20's block function (RFC 8439), as a generator of random bytes. */
#pragma once

#include <stdint.h>

/* One row of the cipher's state. */
typedef uint32_t chacha_row __attribute__((vector_size(16), aligned(4)));

struct chacha_key {
    chacha_row rows[2];
};

struct chacha_block {
    struct chacha_key first, second;
};

static inline chacha_row chacha_rotate(chacha_row row, int bits)
{
    return row << bits | row >> (32 - bits);
}

/* `position` takes the place of the RFC's counter and the first word of its nonce. */
static __attribute__((noinline, unused)) struct chacha_block
chacha_block(const struct chacha_key *key, uint64_t position)
{
    const chacha_row constants = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    const chacha_row place = {(uint32_t)position, (uint32_t)(position >> 32), 0, 0};
    chacha_row a = constants, b = key->rows[0], c = key->rows[1], d = place;

#pragma GCC unroll 2
    for (int round = 0; round < 20; round++) {
        a += b, d = chacha_rotate(d ^ a, 16);
        c += d, b = chacha_rotate(b ^ c, 12);
        a += b, d = chacha_rotate(d ^ a, 8);
        c += d, b = chacha_rotate(b ^ c, 7);
        /* Turns the diagonals into columns, or back. */
        c = __builtin_shufflevector(c, c, 2, 3, 0, 1);
        if (round % 2 == 0) {
            b = __builtin_shufflevector(b, b, 1, 2, 3, 0);
            d = __builtin_shufflevector(d, d, 3, 0, 1, 2);
        } else {
            b = __builtin_shufflevector(b, b, 3, 0, 1, 2);
            d = __builtin_shufflevector(d, d, 1, 2, 3, 0);
        }
    }
    return (struct chacha_block){{{a + constants, b + key->rows[0]}},
                                 {{c + key->rows[1], d + place}}};
}
