/* For the cases of upcalls. The root is the scheduler, and the client takes them on THREAD. */
#pragma once

#include "directed.h"
#include "kernel/abi/errors.h"
#include "kernel/abi/fault.h"
#include "kernel/abi/upcall.h"

#define ENTRY (CLIENT_BASE + 0x5000)
#define CODE (CLIENT_BASE + 0x6000)
#define AREA (CLIENT_BASE + 0x100)
#define STACK (CLIENT_BASE + 0x800)

enum {
    STRANGE_FLAGS = FRESH_FLAGS | 0x401,
};

extern struct upcall *area;

void place_area(uint64_t address);
void run_client(void);
/* Leaves the root active, and the client with upcalls on. */
void prepare(void);
void fill_registers(uint64_t value, uint64_t ip);
/* The scheduler preempts THREAD, interrupts it, and lets it go on. */
void interrupt(void);
void fault_at(uint64_t ip, unsigned vector);
bool has_upcall(uint64_t vector, uint64_t ip);
bool is_reported(uint64_t cause, uint64_t ip);
