/*
 * The kernel's paging calls. Addresses are those of whole pages, and `access` is made of enum
 * flat_access. Each gives 0 or -ENOMEM unless it says otherwise, and can then be made again.
 * A span lies below the library OS's key, above it, or among its own pages; any other aborts.
 * All but pages_enter need the lock.
 */
#pragma once

#include <stdint.h>

#include "kernel/abi/flat.h"

/* A page table. All have the library OS's key in common. The instance starts in FIRST_ROOT. */
typedef uint64_t root_id;

enum {
    FIRST_ROOT = 0,
};

/* The library OS's own pages lie here, and show in every root. They are paged through any. */
uint64_t pages_own_start(void);
uint64_t pages_own_end(void);

long pages_make_root(root_id *root);
/* Not FIRST_ROOT. It must have no page, and no core may be in it. */
void pages_drop_root(root_id root);
/* For the running core. */
void pages_enter(root_id root);

/*
 * Gives that address a page with that access: zeros if it had none. A borrowed one is copied, or
 * taken over if nothing else maps it. Any other keeps its contents. To take access away, protect
 * it. Returns 1 if it had none.
 */
long pages_fill(root_id root, uint64_t address, uint32_t access);

/* Adds zeros. It may stop after any page, stops before one that is there, and returns how many. */
long pages_fill_absent(root_id root, uint64_t start, uint64_t end, uint32_t access);

/*
 * Shows pages of the library OS's from `source` on: of the file area, its constants, or its own
 * pages. A borrowed page cannot be written, whatever its access. It may stop after any page, stops
 * before one that is there already or has no source, and returns how many it has shown.
 */
long pages_borrow(root_id root, uint64_t start, uint64_t end, uint64_t source, uint32_t access);

/* Shows one of its own pages, so that writes show in both places. Returns 1, or 0 if one is there.
 */
long pages_share(root_id root, uint64_t address, uint64_t source, uint32_t access);

/* The rest pass over pages that are not there. */

/*
 * Both roots then borrow these pages, and it returns how many. `to` must have none of them, and
 * after -ENOMEM still has none.
 */
long pages_fork(root_id to, root_id from, uint64_t start, uint64_t end);
void pages_protect(root_id root, uint64_t start, uint64_t end, uint32_t access);
/* Returns how many were there. */
uint64_t pages_discard(root_id root, uint64_t start, uint64_t end);
/* To a place that has none. After -ENOMEM, nothing has moved. */
long pages_move(root_id root, uint64_t start, uint64_t end, uint64_t to);
uint64_t pages_count(root_id root, uint64_t start, uint64_t end);

/* Of the instance's `memory`. Only the first use calls another component. */
uint64_t pages_total(void);
uint64_t pages_left(void);

/* Leaves the constructor enough of what is free for a thread or a region. */
void pages_spare_for_constructor(void);
