/* Numbers in params. strtoul would also take signs and spaces. */
#pragma once

#include <stdint.h>

/* Steps over a decimal number from 1 to `most`, a 16-bit limit. Returns 0 if there is none. */
static inline uint32_t take_number(const char **text, uint32_t most)
{
    uint32_t number = 0;

    for (; **text >= '0' && **text <= '9'; ++*text) {
        number = number * 10 + (uint32_t)(**text - '0');
        if (number > most)
            return 0;
    }
    return number;
}
