/* What the puppets do. The host writes it into a copy of the image. */
#pragma once

#include <stdint.h>

enum general_register {
    RAX,
    RBX,
    RCX,
    RDX,
    RSI,
    RDI,
    RBP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RSP,
    REGISTER_COUNT,
};

enum verb {
    VERB_SAY,  /* prints `target` */
    VERB_CALL, /* through the import at `target`, as any component would */
    VERB_LEAP, /* to `target`, with all of the CPU state below */
};

enum {
    MAX_PARTS = 2048,
    MAX_STEPS = 8192,
    SCRATCH_WORDS = 64,
    CANARY_WORDS = 512,
    /* Every byte of a puppet's canary is this plus its id. */
    CANARY_BYTE = 0xa0,
    /* As `expected`: no call gives it, so the result is always printed. */
    ANY_STATUS = 0x7fffffff,
};

struct step {
    uint32_t verb;
    uint32_t is_hushed; /* output waits, since printing enters the kernel */
    uint64_t target;
    uint64_t registers[REGISTER_COUNT];
    int64_t expected; /* a call with this status prints nothing */
    uint64_t at;      /* if not 0, a leap starts `lead` instructions before this time */
    uint64_t lead;
    uint64_t flags;
    uint64_t pattern; /* for each vector register, and each x87 one */
    uint64_t fs_base; /* 0 keeps it */
    uint32_t mxcsr;
    uint16_t x87_control;
    uint16_t x87_status;
    uint16_t selector;    /* for DS, ES and FS; 0 keeps them */
    uint16_t gs_selector; /* 0 keeps it; loading one zeroes the base */
};

struct part {
    uint64_t identity;
    uint32_t call; /* 0 for main, n for the n-th call that it serves */
    uint32_t first_step;
    uint32_t step_count;
};

struct script {
    char marker[32];
    struct part parts[MAX_PARTS];
    struct step steps[MAX_STEPS];
};
