/* Adds a flat component to the world. */
#pragma once

#include "kernel/memory/flat.h"
#include "world.h"

/* What the root then holds. The flat component has TO_ROOT in the same slot. */
enum {
    FLAT_THREAD = EMPTY + 24, /* see flat_dispatch */
    FLAT_SPACE,
    FLAT_TABLE,
    FLAT,
    TO_FLAT,
    TO_ROOT,
};

enum {
    FLAT_ID = FREE_ID + 9,
    FLAT_THREAD_ID = THREAD_ID + 10,
    FLAT_KEY = SERVER_KEY,
    FILE_PAGES = MAX_PAGES_PER_CALL + 4, /* each is the world's first frame */
    SET_ASIDE = 32,
    IN_PROGRAM = 0x400000,
};

#define FLAT_BASE key_base(FLAT_KEY)
#define FLAT_FILE (FLAT_BASE + FLAT_FILE_AREA)
#define FLAT_OWN (FLAT_BASE + FLAT_OWN_AREA)
#define LINUX_ENTRY (FLAT_BASE + 64)

void flat_start(void);

/* The root calls the flat component, which then calls the root. */
void flat_enter(void);
void flat_call_root(void);

/* That core's scheduler, which is running and has that table, switches to a new flat thread. */
void flat_dispatch(struct core *on, uint64_t schedulers_table);

/* The page table of that space's root with that number, or 0. */
uint64_t flat_root(const struct flat *flat, uint64_t number);

/* The flat component's program makes that system call, and it is reflected with all registers. */
void flat_check_reflection(uint64_t *dice, uint64_t ip, uint64_t number);
