/*
 * The state of each page of an area, as ranges in a balanced tree. Neighbours of one state are one
 * range, so a cost grows with the logarithm of their number, and not with their lengths. Pages
 * count from the area's start. The caller does the locking.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RANGE_FREE = 0,
    /* A change in the middle of a range makes three of it. */
    NODES_FOR_A_CHANGE = 2,
};

struct range {
    struct range *children[2];
    uint32_t start, end;
    uint32_t longest_free; /* in its subtree */
    uint8_t state;
    uint8_t height;
};

struct ranges {
    struct range *root;
    struct range *spares;
    uint32_t spare_count;
};

/* The tree allocates nothing: its user gives it nodes. */
void janus_ranges_add_spares(struct ranges *ranges, struct range *nodes, uint32_t count);

/* Makes all pages free. Takes one spare. */
void janus_ranges_init(struct ranges *ranges, uint32_t pages);

/* The range of a page that is in the area. It lasts until the next change. */
const struct range *janus_range_at(const struct ranges *ranges, uint32_t page);

/* Finds the lowest place for so many pages. */
bool janus_ranges_find_free(const struct ranges *ranges, uint32_t pages, uint32_t *start);

/* Needs NODES_FOR_A_CHANGE spares, but none if both ends are those of ranges. */
void janus_ranges_set(struct ranges *ranges, uint32_t start, uint32_t end, uint8_t state);
