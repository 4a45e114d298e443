/* The kernel speaks only when the system cannot go on. All other output is the constructor's. */
#pragma once

#include <stdint.h>

/* The last steps of halt, which the constructor chooses so as to switch the machine off. */
struct farewell {
    uint64_t delay_ticks;
    uint64_t port_commands[3];
};

void console_init(void);

_Noreturn void halt(uint8_t status, struct farewell farewell);
_Noreturn void panic(const char *reason);
_Noreturn void panic_at(const char *reason, uint64_t cause, uint64_t ip, uint64_t address);
