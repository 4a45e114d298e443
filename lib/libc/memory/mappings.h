/*
 * The mappings in the heap area, and the pages behind them. Whatever can be read has its pages, so
 * no access waits. A change that fails has changed nothing. The caller does the locking.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A mapping's kind. */
enum {
    CAN_READ = 1 << 0,
    CAN_WRITE = 1 << 1,
    ACCESS = CAN_READ | CAN_WRITE,
    IS_SHARED = 1 << 2,
    IS_MAPPED = 1 << 3,
    IS_VIEW = 1 << 4, /* of a file: see views.h */
    IS_OPEN = 1 << 5, /* a view that has some access */
};

/* Whole pages, at least one. */
struct span {
    uintptr_t start, end;
};

/* Where mappings may lie. Unless they say otherwise, the others need spans in it. */
struct span janus_mappings_area(void);

/* The start of the lowest free span of that length, or 0. */
uintptr_t janus_mappings_find_free(uintptr_t length);

/* The kind at the span's start; 0 if nothing is mapped. Cuts the span where that changes. */
unsigned janus_mappings_kind(struct span *span);

/* Whether it lies in the area, and all of it is mapped or else all of it is free. */
bool janus_mappings_are(struct span span, bool mapped);

bool janus_mappings_has_page(uintptr_t address);

/* These return 0 or -ENOMEM. The first replaces what was there by zeros, or with 0 by nothing. */
long janus_mappings_replace(struct span span, unsigned kind);

/* For a span without holes. */
long janus_mappings_protect(struct span span, unsigned access);

/* For a span of one kind: it reads as zeros afterwards. Its pages go back once it cannot be read.
 */
long janus_mappings_discard(struct span span);

/* Takes the pages of a span of one kind to a free one, and leaves the first free. */
long janus_mappings_move(struct span from, uintptr_t to);

/* How many bytes fewer the mappings take than they once did. Needs no lock. */
uint64_t janus_mappings_below_peak(void);
