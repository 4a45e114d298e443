#include "pages.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    /* The end of a page that fits no more blocks is wasted, so no block is larger than this part.
     */
    LARGEST_BLOCKS_PER_PAGE = 8,
    /* A page is sparse once this part of it is dead. */
    SPARSE_PART = 20,
};

pthread_mutex_t pages_lock = PTHREAD_MUTEX_INITIALIZER;
struct pages pages = {.borrowers = TAILQ_HEAD_INITIALIZER(pages.borrowers)};

static struct page_list free_pages = TAILQ_HEAD_INITIALIZER(free_pages);
static size_t sparse_bytes;

void pages_start(size_t page_bytes)
{
    pages.bytes = page_bytes;
    pages.largest_block =
        (page_bytes - sizeof(struct page)) / LARGEST_BLOCKS_PER_PAGE - sizeof(struct block);
    sparse_bytes = page_bytes / SPARSE_PART;
}

void holding_init(struct holding *holding)
{
    TAILQ_INIT(&holding->pages);
    TAILQ_INIT(&holding->sparse);
}

void holding_review(struct holding *holding)
{
    bool is_borrower = holding->page_count > pages.share;

    if (is_borrower && !holding->is_borrower)
        TAILQ_INSERT_TAIL(&pages.borrowers, holding, among_borrowers);
    else if (!is_borrower && holding->is_borrower)
        TAILQ_REMOVE(&pages.borrowers, holding, among_borrowers);
    holding->is_borrower = is_borrower;
}

/* Aligned to its size, which the C library's aligned_alloc would pay for with a second page. */
static struct page *map_page(void)
{
    size_t length = 2 * pages.bytes - PAGE_BYTES;
    char *start = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    char *page = (char *)roundup((uintptr_t)start, pages.bytes), *end = page + pages.bytes;
    if (page > start)
        munmap(start, (size_t)(page - start));
    if (end < start + length)
        munmap(end, (size_t)(start + length - end));
    if (mprotect(page, pages.bytes, PROT_READ | PROT_WRITE) == 0)
        return (struct page *)page;
    munmap(page, pages.bytes);
    return NULL;
}

bool page_open(struct holding *holding)
{
    struct page *page = TAILQ_FIRST(&free_pages);

    if (page) {
        TAILQ_REMOVE(&free_pages, page, by_age);
        /* incr reads on past a value of blanks, where a neighbour's digits must not be. */
        memset(page, 0, sizeof *page + page->used_bytes);
    } else if (!(page = map_page())) {
        return false;
    }
    page->holding = holding;
    TAILQ_INSERT_TAIL(&holding->pages, page, by_age);
    holding->open = page;
    holding->page_count++;
    pages.held++;
    holding_review(holding);
    return true;
}

static void free_if_dead(struct page *page)
{
    struct holding *holding = page->holding;

    if (page->dead_bytes < page->used_bytes || page->visitors > 0)
        return;
    if (page->dead_bytes >= sparse_bytes) {
        TAILQ_REMOVE(&holding->sparse, page, among_sparse);
        holding->sparse_count--;
    }
    if (holding->open == page)
        holding->open = NULL;
    TAILQ_REMOVE(&holding->pages, page, by_age);
    TAILQ_INSERT_HEAD(&free_pages, page, by_age);
    holding->page_count--;
    pages.held--;
    holding_review(holding);
}

void page_postpone(struct page *page)
{
    struct holding *holding = page->holding;

    TAILQ_REMOVE(&holding->pages, page, by_age);
    TAILQ_INSERT_TAIL(&holding->pages, page, by_age);
    if (page->dead_bytes >= sparse_bytes) {
        TAILQ_REMOVE(&holding->sparse, page, among_sparse);
        TAILQ_INSERT_TAIL(&holding->sparse, page, among_sparse);
    }
}

void page_enter(struct page *page)
{
    page->visitors++;
}

void page_leave(struct page *page)
{
    page->visitors--;
    free_if_dead(page);
}

void *block_take(struct holding *holding, size_t bytes)
{
    struct page *page = holding->open;

    bytes = roundup(sizeof(struct block) + bytes, _Alignof(item));
    if (!page || sizeof *page + page->used_bytes + bytes > pages.bytes)
        return NULL;

    struct block *block = (struct block *)((char *)(page + 1) + page->used_bytes);
    item *content = (item *)(block + 1);

    block->bytes = (uint16_t)bytes;
    content->refcount = 1;
    page->used_bytes += (uint32_t)bytes;
    holding->live_bytes += bytes;
    return content;
}

void block_release(void *content)
{
    struct block *block = block_of(content);
    struct page *page = page_of(content);
    struct holding *holding = page->holding;
    bool was_sparse = page->dead_bytes >= sparse_bytes, was_hollow = page_is_hollow(page);

    block->is_dead = true;
    page->dead_bytes += block->bytes;
    holding->live_bytes -= block->bytes;
    if (!was_sparse && page->dead_bytes >= sparse_bytes) {
        TAILQ_INSERT_TAIL(&holding->sparse, page, among_sparse);
        holding->sparse_count++;
    }
    if (!was_hollow && page_is_hollow(page)) {
        TAILQ_REMOVE(&holding->sparse, page, among_sparse);
        TAILQ_INSERT_HEAD(&holding->sparse, page, among_sparse);
    }
    free_if_dead(page);
}
