/*
 * Atomic steps that are ordered against other cores only in a system that has some. On one core an
 * instruction is atomic as it is, and a locked one would cost some twenty cycles more.
 */
#pragma once

#include <janus/self.h>
#include <stdatomic.h>

/* Stores `desired` if the word holds `expected`, and says whether it did. */
#define SWAP_IF(word, expected, desired)                                                           \
    ({                                                                                             \
        __typeof__((void)0, *(word)) found = (expected);                                           \
        bool has_swapped;                                                                          \
                                                                                                   \
        __asm__ volatile(                                                                          \
            "cmpl $1, %[cores]; je 1f; lock; 1: cmpxchg %[new], %[old]"                            \
            : "=@ccz"(has_swapped), [old] "+m"(*(word)), "+a"(found)                               \
            : [new] "r"((__typeof__(found))(desired)), [cores] "m"(janus_self.core_count)          \
            : "memory");                                                                           \
        has_swapped;                                                                               \
    })

/* The other end sees this store before we load anything more. */
#define PUBLISH(word, value)                                                                       \
    do {                                                                                           \
        if (janus_self.core_count == 1)                                                            \
            atomic_store_explicit(word, value, memory_order_release);                              \
        else                                                                                       \
            atomic_store(word, value);                                                             \
        atomic_signal_fence(memory_order_seq_cst);                                                 \
    } while (0)
