/* A set of components, as a bit for each id. It may change during a walk. */
#pragma once

#include "constructor/state/image.h"

enum {
    SET_WORD_BITS = 64,
};

struct component_set {
    uint64_t words[MAX_COMPONENTS / SET_WORD_BITS];
};

static inline void component_set_add(struct component_set *set, uint32_t id)
{
    set->words[id / SET_WORD_BITS] |= 1ULL << id % SET_WORD_BITS;
}

static inline void component_set_remove(struct component_set *set, uint32_t id)
{
    set->words[id / SET_WORD_BITS] &= ~(1ULL << id % SET_WORD_BITS);
}

/* The member with the highest id below that one, or NULL. */
static inline const struct component *component_set_below(const struct component_set *set,
                                                          uint32_t id)
{
    uint32_t word = (id - 1) / SET_WORD_BITS;
    uint64_t bits = set->words[word] & UINT64_MAX >> -id % SET_WORD_BITS;

    while (!bits && word)
        bits = set->words[--word];
    return bits ? &components[(word + 1) * SET_WORD_BITS - 1 - __builtin_clzll(bits)] : NULL;
}

/* From the highest id down. NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */
#define FOR_EACH_IN_SET(each, set)                                                                 \
    for (const struct component *each = component_set_below(set, plan->component_count + 1); each; \
         each = component_set_below(set, component_id(each)))
/* NOLINTEND(bugprone-macro-parentheses) */
