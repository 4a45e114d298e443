#include "blocks.h"

#include <lwip/ip4_frag.h>
#include <lwip/tcp.h>
#include <sys/mman.h>

enum {
    RECORD_BYTES = 32,
    HEADER_BYTES = 72,
    SMALL_BYTES = BLOCK_PAGE_ROOM / SMALL_PACKETS_PER_PAGE & ~(MEM_ALIGNMENT - 1),
    FULL_BYTES = BLOCK_PAGE_ROOM / FULL_PACKETS_PER_PAGE,
    SPARE_PAGES = 16, /* a window's worth of packets */
};

/* What comes before the blocks. One that no shelf can hold has pages to itself. */
struct page {
    struct shelf *shelf; /* NULL for those */
    struct page *next, **link;
    uint16_t first_free; /* an offset in the page, as is the start of each free block; or 0 */
    uint16_t blocks;
    uint32_t mapped_bytes;
};

_Static_assert(sizeof(struct page) == BLOCK_PAGE_BYTES - BLOCK_PAGE_ROOM, "as blocks.h says");

struct shelf lwip_general_stock[] = {
    {.block_bytes = RECORD_BYTES}, {.block_bytes = SESSION_BYTES},
    {.block_bytes = HEADER_BYTES}, {.block_bytes = sizeof(struct tcp_pcb)},
    {.block_bytes = FULL_BYTES},
};
struct shelf lwip_input_stock[] = {{.block_bytes = SMALL_BYTES}, {.block_bytes = FULL_BYTES}};
struct shelf lwip_output_stock[] = {
    {.block_bytes = RECORD_BYTES}, {.block_bytes = SMALL_BYTES}, {.block_bytes = FULL_BYTES}};

struct shelf *lwip_port_stock = lwip_general_stock;
unsigned lwip_input_page_limit = -1U;
bool lwip_port_out_of_memory;
bool lwip_port_has_freed;

static struct page *spare;
static unsigned spare_count;

static uint16_t *free_block(struct page *page, size_t offset)
{
    return (uint16_t *)((char *)page + offset);
}

static void open_page(struct page *page)
{
    page->link = &page->shelf->open;
    page->next = *page->link;
    if (page->next)
        page->next->link = &page->next;
    *page->link = page;
}

static void close_page(struct page *page)
{
    *page->link = page->next;
    if (page->next)
        page->next->link = page->link;
}

static struct page *map(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return start == MAP_FAILED ? NULL : start;
}

static struct page *add_page(struct shelf *shelf)
{
    struct page *page = spare;

    if (page) {
        spare = page->next;
        spare_count--;
    } else if (!(page = map(BLOCK_PAGE_BYTES))) {
        return NULL;
    }
    *page = (struct page){.shelf = shelf};
    for (size_t offset = sizeof *page; offset + shelf->block_bytes <= BLOCK_PAGE_BYTES;
         offset += shelf->block_bytes) {
        *free_block(page, offset) = page->first_free;
        page->first_free = (uint16_t)offset;
    }
    shelf->pages++;
    open_page(page);
    return page;
}

static __attribute__((noinline)) struct page *restock(struct shelf *shelf)
{
    struct page *page = add_page(shelf);

    if (page)
        return page;
    /* Incomplete datagrams only borrow what nobody else needs, so now they expire. */
    for (int age = 0; age <= IP_REASS_MAXAGE; age++)
        ip_reass_tmr();
    page = shelf->open ? shelf->open : add_page(shelf);
    lwip_port_out_of_memory |= !page;
    return page;
}

static __attribute__((noinline)) void remove_page(struct page *page)
{
    close_page(page);
    page->shelf->pages--;
    if (spare_count == SPARE_PAGES) {
        munmap(page, BLOCK_PAGE_BYTES);
        return;
    }
    page->next = spare;
    spare = page;
    spare_count++;
}

static __attribute__((noinline)) void *allocate_large(size_t size)
{
    struct page *page = size < UINT32_MAX - sizeof *page ? map(sizeof *page + size) : NULL;

    if (!page) {
        lwip_port_out_of_memory = true;
        return NULL;
    }
    page->mapped_bytes = (uint32_t)(sizeof *page + size);
    return page + 1;
}

void *lwip_port_allocate(size_t size)
{
    struct shelf *shelf = lwip_port_stock;

    if (size > FULL_BYTES)
        return allocate_large(size);
    while (size > shelf->block_bytes)
        shelf++;

    struct page *page = shelf->open ? shelf->open : restock(shelf);
    if (!page)
        return NULL;
    uint16_t *block = free_block(page, page->first_free);
    page->first_free = *block;
    if (page->first_free == 0)
        close_page(page);
    page->blocks++;
    shelf->blocks++;
    return block;
}

void lwip_port_free(void *bytes)
{
    size_t offset = (uintptr_t)bytes % BLOCK_PAGE_BYTES;
    struct page *page = (struct page *)((char *)bytes - offset);
    struct shelf *shelf = page->shelf;

    if (!shelf) {
        munmap(page, page->mapped_bytes);
        return;
    }
    if (page->first_free == 0)
        open_page(page);
    *free_block(page, offset) = page->first_free;
    page->first_free = (uint16_t)offset;
    shelf->blocks--;
    lwip_port_has_freed = true;
    /* A shelf keeps its only open page, so that a request does not cost it a new one. */
    if (--page->blocks == 0 && (page->next || shelf->open != page))
        remove_page(page);
}

static void remove_empty_pages(struct shelf *stock, int shelves)
{
    for (struct shelf *shelf = stock; shelf < stock + shelves; shelf++) {
        for (struct page *page = shelf->open, *next; page; page = next) {
            next = page->next;
            if (page->blocks == 0)
                remove_page(page);
        }
    }
}

void lwip_port_release_pages(void)
{
    remove_empty_pages(lwip_general_stock, GENERAL_SHELVES);
    remove_empty_pages(lwip_input_stock, INPUT_SHELVES);
    remove_empty_pages(lwip_output_stock, OUTPUT_SHELVES);
    for (struct page *page; (page = spare); spare_count--) {
        spare = page->next;
        munmap(page, BLOCK_PAGE_BYTES);
    }
    lwip_port_has_freed = false;
}

bool lwip_port_may_keep_input(void)
{
    return lwip_pages_with_room(lwip_input_stock, INPUT_SHELVES) <= lwip_input_page_limit;
}
