/*
 * lwIP's memory. Blocks of a few sizes are cut from whole pages, and each purpose has pages of its
 * own, so a tenant can tell exactly what it has room for.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    BLOCK_PAGE_BYTES = 4096,
    BLOCK_PAGE_ROOM = BLOCK_PAGE_BYTES - 32,
    SMALL_PACKETS_PER_PAGE = 12,
    FULL_PACKETS_PER_PAGE = 2,
};

struct shelf {
    size_t block_bytes;
    unsigned blocks; /* in use */
    unsigned pages;
    struct page *open; /* those with a free block */
};

/* A stock is a row of shelves by size, of which the last takes full packets. */
enum {
    GENERAL_RECORDS, /* segments' records and timeouts */
    GENERAL_SESSIONS,
    GENERAL_HEADERS, /* segments with no more than a few bytes */
    GENERAL_CONNECTIONS,
    GENERAL_FULL,
    GENERAL_SHELVES,
};
enum {
    INPUT_SMALL,
    INPUT_FULL,
    INPUT_SHELVES
};
enum {
    OUTPUT_RECORDS,
    OUTPUT_SMALL,
    OUTPUT_FULL,
    OUTPUT_SHELVES
};

enum {
    SESSION_BYTES = 48,
};

extern struct shelf lwip_general_stock[GENERAL_SHELVES];
extern struct shelf lwip_input_stock[INPUT_SHELVES];
extern struct shelf lwip_output_stock[OUTPUT_SHELVES];

/* Where lwip_port_allocate takes from. Whoever changes it goes back to the general stock after. */
extern struct shelf *lwip_port_stock;

/* The most pages that the input stock should have, with room for one more packet of any size. */
extern unsigned lwip_input_page_limit;

/* Set when an allocation fails. */
extern bool lwip_port_out_of_memory;

/* Set when a block is freed, which may leave a page empty. */
extern bool lwip_port_has_freed;

/* Gives every page that holds no block back to the pool. */
void lwip_port_release_pages(void);

/* The stock's pages, and one more for each shelf that has no free block. */
static inline unsigned lwip_pages_with_room(const struct shelf *stock, int shelves)
{
    unsigned pages = 0;

    for (int i = 0; i < shelves; i++)
        pages += stock[i].pages + !stock[i].open;
    return pages;
}
