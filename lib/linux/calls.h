/* Where a program's system calls arrive. */
#pragma once

#include <stdint.h>

/* The program's registers, in the order of entry.asm. All but `number` go back as they are. */
struct linux_call {
    long arguments[6];
    long number;
    uint64_t ip, flags, sp;
};

/* What /proc/self/exe names. */
extern const char *linux_program_path;

/* Returns a result or a negated errno value. */
long linux_serve(const struct linux_call *call);
