/* What the fuzzer does besides, when it is built as a flat component. */
#pragma once

#include "kernel/abi/flat.h"
#include "tests/kernel/dice.h"

/* One more random step. Returns false if it got an answer that cannot be right. */
bool role_step(uint64_t *dice);

/* Whether that call is the role's, so that its answer is not certain. */
bool role_has(uint64_t number);

/* Mostly near an edge of a program's addresses, or of one of their nodes. */
static inline uint64_t choose_flat_address(uint64_t *dice)
{
    const uint64_t base = key_base(FIRST_COMPONENT_KEY);

    return ONE_OF(dice, FLAT_START, 1 << 21, 1 << 21, GATES_ADDRESS, base, base + FLAT_FILE_AREA,
                  base + FLAT_ROOT_AREA, base + FLAT_OWN_AREA, base + key_base(1), FLAT_END,
                  boundary(dice)) +
           (below(dice, 8) - 4) * PAGE_BYTES;
}
