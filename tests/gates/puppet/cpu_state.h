/* All that a component can load into the CPU or read from it. leap.asm moves it both ways. */
#pragma once

#include "tests/gates/puppet/script.h"

/* As fxsave lays it out. */
struct legacy_state {
    uint16_t control;
    uint16_t status;
    uint16_t tags;
    uint16_t opcode;
    uint64_t last_instruction;
    uint64_t last_operand;
    uint32_t mxcsr;
    uint32_t mxcsr_mask;
    uint64_t x87[8][2];
    uint8_t rest[352];
};

struct cpu_state {
    struct legacy_state legacy;
    uint64_t vectors[16][4];
    uint64_t registers[REGISTER_COUNT];
    uint64_t flags;
    uint64_t fs_base;
    uint64_t gs_base;
    uint16_t selectors[4]; /* DS, ES, FS, GS */
    uint32_t rights;
} __attribute__((aligned(16)));

/* Goes to the step's target. Returns only if control comes to `landing`, which fills in `landed`.
 */
void leap(const struct step *step, const struct legacy_state *legacy, uint64_t start_ticks);
void landing(void);
extern struct cpu_state landed;

/* The export calls this with the state that it was entered with. */
void puppet_entered(const struct cpu_state *state);

void report_state(const char *event, const struct cpu_state *state, uint64_t scratch);

/* Uses whatever CPU state the program relies on, and aborts if that misbehaves. */
void puppet_exercise(void);
