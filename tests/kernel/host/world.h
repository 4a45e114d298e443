/*
 * A small machine for the kernel on the host. The test plays whichever component is active. Its
 * two cores take turns: one runs only while the other spins or halts, or when the test says so.
 */
#pragma once

#include <setjmp.h>

#include "kernel/abi/layout.h"
#include "kernel/cores.h"
#include "kernel/memory/system_domain.h"
#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

/* Page 0 is the kernel's own page table. The pool comes next, then what boot takes. */
enum {
    POOL_PAGES = 256,
    RAM_PAGES = 1 + POOL_PAGES + 560,
    DEVICE_FRAME = 0xfe000,
    APIC_FRAME = 0xfee00,
    FRAME_LIMIT = 1 << 24,
};

/* What the first component, the root, holds after world_start. */
enum slot {
    CORE,
    TIMER,
    COUNTERS,
    PORTS,
    INTERRUPTS,
    DEVICE,
    ROOT_SPACE,
    ROOT_TABLE,
    ROOT,
    ROOT_THREAD,
    FREE_MEMORY, /* all that the next two do not have */
    MEMORY,      /* MEMORY_PAGES adjacent ones, which pay for the frames and the objects below */
    UNUSED,      /* memory: UNUSED_PAGES adjacent ones */
    SPACE,       /* of both client and server, with the nodes for each one's first address */
    CLIENT_TABLE,
    CLIENT,
    SERVER_TABLE,
    SERVER,
    ENDPOINT, /* the server's FUNCTION */
    THREAD,   /* in the client */
    EMPTY,    /* and so are those after it */
    TABLE_SLOTS = THREAD_SLOTS + 16,
};

enum {
    FRAMES = 4, /* writable, at FRAMES_BASE in ROOT_SPACE */
    MEMORY_PAGES = 100,
    UNUSED_PAGES = 40,
    FUNCTION = 77,
    CLIENT_ID = CONSTRUCTOR_ID + 1,
    SERVER_ID,
    FREE_ID,
    THREAD_ID = BOOT_THREAD_ID + 1,
    CLIENT_KEY = CONSTRUCTOR_KEY + 1,
    SERVER_KEY,
    FREE_KEY,
    IN_CALLGATE = CALLGATE_ADDRESS + 8, /* before its commit */
    MOST_SPINS = 10000,
};

#define FRAMES_BASE key_base(CONSTRUCTOR_KEY)
#define EVENTS ROOT_SPACE, FRAMES_BASE

struct hardware {
    uint64_t fs_base, rights, waits, flushes, forgotten_page, port, port_value, timer, status;
    uint64_t gs_base, spins, control3, forgotten_pages, zeroed_pages;
    bool has_stopped, loaded_while_catching_up;
    bool is_pending[VECTOR_COUNT];
    const char *panic;
};

extern struct hardware hardware, other_hardware;
extern struct core core, other_core; /* the other one idles until other_core_start */
extern struct core *running;
extern struct registers registers, other_registers; /* the active thread's */
extern jmp_buf on_halt;                             /* also for a panic */

void world_start(bool with_gates);

/* The active component makes a system call. Returns rax. */
long world_call(uint64_t number, const uint64_t arguments[6]);
#define CALL(number, ...) world_call(number, (const uint64_t[6]){__VA_ARGS__})

void world_interrupt(unsigned line);

/* Any exception but a page fault, whose address only ring 0 can read. */
void world_fault(unsigned vector, uint64_t error);

/* That core takes the interrupts that were sent to it. */
void world_deliver(struct core *to);

/* The running core spins or halts: `meanwhile` runs once, if set, or else the other core does. */
void world_pass_time(void);
extern void (*meanwhile)(void);

/* Whether all of RAM, the kernel's variables and the hardware are as they were remembered. */
void world_remember(void);
bool world_is_unchanged(void);

static inline struct capability *held(uint64_t slot)
{
    return &core.component->table->slots[slot];
}
