/* Prints a CPU state on one line. What is zero is left out, since the serial port is slow. */
#include <janus.h>
#include <stdio.h>

#include "tests/gates/puppet/cpu_state.h"

static void field(const char *name, uint64_t value)
{
    if (value)
        printf(" %s=%lx", name, value);
}

void report_state(const char *event, const struct cpu_state *state, uint64_t scratch)
{
    static const char *const names[REGISTER_COUNT] = {"rax", "rbx", "rcx", "rdx", "rsi", "rdi",
                                                      "rbp", "r8",  "r9",  "r10", "r11", "r12",
                                                      "r13", "r14", "r15", "rsp"};
    const struct legacy_state *legacy = &state->legacy;
    uint64_t halves[2] = {0};
    uint64_t x87 = legacy->last_instruction | legacy->last_operand | legacy->tags;

    for (int i = 0; i < 16 * 4; i++)
        halves[i / 2 % 2] |= state->vectors[i / 4][i % 4];
    for (int i = 0; i < 8; i++)
        x87 |= legacy->x87[i][0] | legacy->x87[i][1];

    printf("%s:", event);
    for (int i = 0; i < REGISTER_COUNT; i++)
        field(names[i], state->registers[i]);
    field("flags", state->flags);
    field("lower", halves[0]);
    field("upper", halves[1]);
    field("mxcsr", legacy->mxcsr);
    field("x87", x87);
    field("fcw", legacy->control);
    field("fsw", legacy->status);
    field("fs", state->fs_base);
    field("gs", state->gs_base);
    field("selectors",
          state->selectors[0] | state->selectors[1] | state->selectors[2] | state->selectors[3]);
    field("pkru", state->rights);
    field("thread", janus_thread());
    field("scratch", scratch);
    putchar('\n');
}
