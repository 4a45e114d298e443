/* Prefixes come before these bytes and a jump can land after them, so they are ignored. */
#include "constructor/programs/scan.h"

#include <errno.h>
#include <stddef.h>

#include "constructor/state/lock.h"

typedef char block __attribute__((vector_size(16), aligned(1), may_alias));

enum {
    ESCAPE = 0x0f,
    GROUP_7 = 0x01,
    GROUP_15 = 0xae,
    PATTERN_BYTES = 3,
    STEP_BYTES = 128,
};

static const char *forbidden_at(const uint8_t *code)
{
    const bool is_on_register = code[2] >> 6 == 3;
    const uint8_t operation = code[2] >> 3 & 7;

    if (code[0] != ESCAPE)
        return NULL;
    if (code[1] == GROUP_7 && code[2] == 0xef)
        return "wrpkru";
    /* On a register, this is lfence. */
    if (code[1] == GROUP_15 && operation == 5 && !is_on_register)
        return "xrstor";
    /* On memory, this is stmxcsr. */
    if (code[1] == GROUP_15 && operation == 3 && is_on_register)
        return "wrgsbase";
    return NULL;
}

/* Whether the first two bytes of any pattern start in this step. It reads one byte more. */
static bool is_suspect(const uint8_t *code)
{
    block found = {0};

#pragma GCC unroll 8
    for (size_t at = 0; at < STEP_BYTES; at += sizeof(block)) {
        const block first = *(const block *)(code + at);
        const block second = *(const block *)(code + at + 1);

        found |= (first == ESCAPE) & ((second == GROUP_7) | (second == (char)GROUP_15));
    }
    return __builtin_ia32_pmovmskb128(found);
}

long scan_text(const uint8_t *text, uint32_t pages, struct refusal *refusal)
{
    const uint32_t bytes = pages * PAGE_BYTES;

    for (uint32_t step = 0; step < bytes; step += STEP_BYTES) {
        const bool is_last = step + STEP_BYTES == bytes;
        /* What follows the text is not executable, so no instruction ends there. */
        const uint32_t end = is_last ? bytes - PATTERN_BYTES + 1 : step + STEP_BYTES;

        lock_pause();
        if (!is_last && !is_suspect(text + step))
            continue;
        for (uint32_t at = step; at < end; at++) {
            const char *name = forbidden_at(text + at);

            if (name)
                return refuse(refusal, -EACCES,
                              "its code holds the bytes of %s at 0x%x, which could change "
                              "protection rights",
                              name, at);
        }
    }
    return 0;
}
