/* A program's registers, while the library OS runs in its place. */
#pragma once

#include <stdint.h>

#include "kernel/abi/registers.h"

enum {
    /* x87, SSE and AVX: all that the kernel enables. */
    VECTOR_STATE_PARTS = 7,
    VECTOR_STATE_BYTES = 832,
    /* In `vector`, where an upcall has its cause. rcx and r11 then come from rip and rflags. */
    ENTERED_BY_CALL = 0x100,
};

/* As xsave lays them out. Without AVX it is fxsave, and only the first 512 bytes count. */
struct saved_vectors {
    uint16_t x87_control;
    uint8_t x87_status[22];
    uint32_t mxcsr;
    uint32_t mxcsr_mask;
    uint8_t legacy[480];
    uint64_t parts_in_use;
    uint64_t rest_of_header[7]; /* zeros, or else restoring it faults */
    uint8_t upper_halves[256];
} __attribute__((aligned(64)));

_Static_assert(sizeof(struct saved_vectors) == VECTOR_STATE_BYTES, "as the CPU has it");

struct program_state {
    /* Whoever needs rcx and r11 kept on the way back sets `vector` to 0. */
    struct registers registers;
    uint64_t fs_base;
    struct saved_vectors vectors;
};

/* Those of a new program, or of a handler. */
void linux_reset_vectors(struct saved_vectors *vectors);
