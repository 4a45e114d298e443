/*
 * Changing what a page table maps. The caller has checked its rights and the addresses, keeps
 * others out of the page table, and from taking from the pool. Each change is one short step: it
 * returns how many pages it has passed, which is at least one, or an error with nothing changed.
 *
 * Nodes come from the pool of the mapping that needs them, and go when they are empty.
 */
#pragma once

#include "kernel/core.h"

/* Not empty, and page-aligned. */
struct span {
    uint64_t page_table;
    uint64_t address;
    uint64_t pages;
};

enum source_kind {
    SOURCE_ZEROS,
    SOURCE_COPY,  /* new frames, filled from mapped RAM */
    SOURCE_SHARE, /* the very frames that are mapped there; its holes are passed over */
    SOURCE_DEVICE,
};

struct source {
    enum source_kind kind;
    uint64_t page_table;
    uint64_t address;    /* a physical one, for a device */
    uint64_t attributes; /* of the new entries */
    unsigned flags;      /* MAP_REPLACE, MAP_ADJACENT, MAP_REPEAT and MAP_SAME_ACCESS count */
};

long mapping_add(struct core *core, struct span span, struct memory *memory,
                 const struct source *source);
long mapping_remove(struct core *core, struct span span);

/* Sets the `changed` bits as in `attributes`. It may make pages borrowed, but never the reverse. */
long mapping_protect(struct core *core, struct span span, uint64_t attributes, uint64_t changed);

/* Changes nothing. The pages that it passes are all mapped, or all in a hole. */
long mapping_look(struct span span);

/* Makes the nodes down to that level, and keeps them for good. A flat space's roots share them. */
long mapping_extend(uint64_t page_table, uint64_t address, unsigned level, struct memory *memory);

/*
 * After a step that has set core->change.pages, and without any lock: waits until no core uses what
 * the step took away, and releases that. The core may be settled meanwhile, so sync again.
 */
void mapping_finish(struct core *core);
