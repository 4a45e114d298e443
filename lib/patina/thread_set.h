/* A set of threads, which only grows. All zeros is empty. It allocates only past the first few. */
#pragma once

#include <errno.h>
#include <janus/self.h>
#include <stdlib.h>

enum {
    THREAD_SET_FEW = 27,
};

struct thread_set {
    uint64_t *others; /* a bit for each id, or NULL */
    uint16_t few_count;
    uint16_t few[THREAD_SET_FEW];
};

static inline bool thread_set_has(const struct thread_set *set, uint32_t thread)
{
    for (uint32_t i = 0; i < set->few_count; i++) {
        if (set->few[i] == thread)
            return true;
    }
    return set->others && thread < janus_self.ids.threads &&
           set->others[thread / 64] >> thread % 64 & 1;
}

/* 0 or -ENOMEM. */
static inline long thread_set_add(struct thread_set *set, uint32_t thread)
{
    if (thread_set_has(set, thread))
        return 0;
    if (set->few_count < THREAD_SET_FEW) {
        set->few[set->few_count++] = thread;
        return 0;
    }
    if (!set->others && !(set->others = calloc(janus_self.ids.threads / 64, sizeof *set->others)))
        return -ENOMEM;
    set->others[thread / 64] |= 1ULL << thread % 64;
    return 0;
}

static inline void thread_set_visit(const struct thread_set *set, long (*visit)(uint32_t thread))
{
    for (uint32_t i = 0; i < set->few_count; i++)
        visit(set->few[i]);
    for (uint32_t word = 0; set->others && word < janus_self.ids.threads / 64; word++) {
        for (uint64_t bits = set->others[word]; bits; bits &= bits - 1)
            visit(word * 64 + __builtin_ctzll(bits));
    }
}

static inline void thread_set_clear(struct thread_set *set)
{
    free(set->others);
    *set = (struct thread_set){0};
}
