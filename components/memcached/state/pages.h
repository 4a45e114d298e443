/*
 * Items' memory. All pages have one size, so a page that one keyspace gives up fits any other. A
 * page belongs to one keyspace, which fills it from front to back with blocks of any size. A block
 * is an item, or one chunk of a large item. A page is free again once all of its blocks are dead.
 *
 * The functions here need pages_lock, which comes after memcached's item and list locks.
 */
#pragma once

#include "upstream.h"

struct block {
    uint32_t hash; /* of its item's key, once was_linked */
    uint16_t bytes;
    bool is_dead;
    /* The item's lock guards these. */
    bool was_linked : 1;
    bool was_read : 1; /* since the item was stored, or last spared from eviction */
};

struct page {
    struct holding *holding;
    TAILQ_ENTRY(page) by_age;
    TAILQ_ENTRY(page) among_sparse;
    uint32_t used_bytes; /* by its blocks, which follow */
    uint32_t dead_bytes;
    unsigned visitors; /* who have dropped the lock, and need the page to stay */
} __attribute__((aligned(64)));

TAILQ_HEAD(page_list, page);

/* The pages of one keyspace. */
struct holding {
    struct page *open; /* where new blocks go */
    size_t live_bytes;
    size_t page_count;
    size_t sparse_count;
    struct page_list pages;  /* the oldest first */
    struct page_list sparse; /* those with dead blocks to speak of, the emptier ones first */
    bool is_borrower;
    TAILQ_ENTRY(holding) among_borrowers;
};

struct pages {
    size_t bytes;                    /* of each, a power of two */
    size_t largest_block;            /* its content, that is */
    size_t held;                     /* by all keyspaces */
    size_t share;                    /* that each may hold whatever the others do */
    TAILQ_HEAD(, holding) borrowers; /* who hold more */
};

extern pthread_mutex_t pages_lock;
extern struct pages pages;

void pages_start(size_t page_bytes);
void holding_init(struct holding *holding);

/* Keeps the list of borrowers true, after a change to the holding or to the share. */
void holding_review(struct holding *holding);

/* Makes an empty page the holding's open one. False if the component's memory has run out. */
bool page_open(struct holding *holding);

/* Puts it last among its holding's pages, so that others are cleared first. */
void page_postpone(struct page *page);

void page_enter(struct page *page);
void page_leave(struct page *page);

/* A block's content, with a reference and no flags. NULL if the open page has no room. */
void *block_take(struct holding *holding, size_t bytes);
void block_release(void *content);

static inline struct block *block_of(const void *content)
{
    return (struct block *)content - 1;
}

static inline struct page *page_of(const void *content)
{
    return (struct page *)((uintptr_t)content & -pages.bytes);
}

static inline bool page_is_hollow(const struct page *page)
{
    return page->dead_bytes >= pages.bytes / 4;
}

#define FOR_EACH_BLOCK(block, page)                                                                \
    for (struct block * (block) = (struct block *)((page) + 1);                                    \
         (char *)(block) < (char *)((page) + 1) + (page)->used_bytes;                              \
         (block) = (struct block *)((char *)(block) + (block)->bytes))
