/* Adds a flat component to the world. The root is its pager. */
#pragma once

#include "kernel/memory/flat.h"
#include "world.h"

/* What the root then holds. The flat component has TO_PAGER in the same slot. */
enum {
    PAGER = EMPTY + 24,
    FLAT_SPACE,
    FLAT_TABLE,
    FLAT,
    TO_FLAT,
    TO_PAGER,
};

enum {
    FLAT_ID = FREE_ID + 9,
    FLAT_KEY = SERVER_KEY,
    FILE_PAGES = MAX_PAGES_PER_CALL + 4, /* each is the world's first frame */
    FLAT_PAGES = 16,                     /* set aside */
    IN_PROGRAM = 0x400000,
};

#define FLAT_BASE key_base(FLAT_KEY)
#define FLAT_FILE (FLAT_BASE + FILE_AREA)
#define LINUX_ENTRY (FLAT_BASE + 64)

void flat_start(void);

/* The root calls the flat component, which then calls the root. */
void flat_enter(void);
void flat_call_pager(void);

/* The flat component's program makes that system call, and it is reflected with all registers. */
void flat_check_reflection(uint64_t *dice, uint64_t ip, uint64_t number);
