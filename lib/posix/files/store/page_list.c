#include "page_list.h"

#include "lib/posix/core/calls.h"
#include "room.h"

/* Neighbours go together, since each unmapping interrupts other cores. Returns the list's rest. */
static struct page *free_some(struct page *first, uint64_t most)
{
    char *run = NULL;
    uint64_t count = 0;

    for (struct page *next; first && most--; first = next) {
        char *bytes = first->bytes;

        next = first->next;
        posix_free(first);
        if (!bytes)
            continue;
        if (count && bytes + POSIX_PAGE_BYTES != run && bytes != run + count * POSIX_PAGE_BYTES) {
            posix_free_pages(run, count);
            count = 0;
        }
        run = !count++ || bytes < run ? bytes : run;
    }
    if (count)
        posix_free_pages(run, count);
    return first;
}

void posix_free_page_list(struct page *first)
{
    free_some(first, UINT64_MAX);
}

void posix_free_page_list_gently(struct page *first)
{
    while ((first = free_some(first, FREED_IN_A_STEP)))
        posix_give_way();
}

struct page *posix_new_page_list(uint64_t count, bool with_bytes)
{
    struct page *first = NULL;

    while (count--) {
        struct page *page =
            with_bytes || posix_claim_record() ? posix_allocate(sizeof(*page)) : NULL;

        if (page) {
            page->next = first;
            first = page;
            page->bytes = with_bytes ? posix_allocate_page() : NULL;
        }
        if (!page || (with_bytes && !page->bytes)) {
            posix_free_page_list_gently(first);
            return NULL;
        }
        if (count)
            posix_give_way();
    }
    return first;
}

static struct tree_node *abandoned;

/* Returns whether there are more. */
static bool free_some_of(struct tree_node **heap)
{
    struct page *list = NULL;

    for (int i = 0; i < FREED_IN_A_STEP && *heap; i++) {
        struct page *page = CONTAINER_OF(posix_tree_take_any(heap), struct page, index.node);

        page->next = list;
        list = page;
    }
    posix_free_page_list(list);
    return *heap;
}

/* It takes them all for itself, so that no other call has to help. */
static void free_abandoned_gently(void)
{
    struct tree_node *own = abandoned;

    abandoned = NULL;
    posix_leftover = NULL;
    while (free_some_of(&own))
        posix_give_way();
}

void posix_free_abandoned_pages(void)
{
    while (free_some_of(&abandoned))
        continue;
}

void posix_abandon_pages(struct tree_node *pages)
{
    posix_tree_heap_up(&abandoned, pages);
    posix_leftover = free_abandoned_gently;
}
