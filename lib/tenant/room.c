#include "room.h"

#include <sys/param.h>

#include "lib/lwip/blocks.h"

enum {
    LEAST_INPUT_PAGES = 3,
    LEAST_OUTPUT_PAGES = 4,
    FIXED_PART = 10,  /* beyond those, input and output each get one in so many pages */
    SPARE_PAGES = 1,  /* a write may open a shelf's next page before it has filled the last */
    SPARE_BLOCKS = 4, /* on each shelf, for a timeout and for segments that leave at once */
    AMPLE_PAGES = 16, /* more than any one write takes */
    MOST_TIME_WAITS = 1024,
};

unsigned room_share;

static unsigned pages, least_output_pages, output_page_limit;
static unsigned other_blocks[GENERAL_SHELVES]; /* that belong to no connection */
static unsigned senders;

static unsigned connections(void)
{
    return lwip_general_stock[GENERAL_CONNECTIONS].blocks;
}

/* All but output's, if each connection takes a block of every size below a packet's. */
static unsigned pages_with(unsigned connection_count)
{
    unsigned total = lwip_input_page_limit + SPARE_PAGES + lwip_general_stock[GENERAL_FULL].pages;

    for (int i = 0; i < GENERAL_FULL; i++) {
        const struct shelf *shelf = &lwip_general_stock[i];
        unsigned per_page = BLOCK_PAGE_ROOM / shelf->block_bytes;

        total += MAX(shelf->pages, howmany(other_blocks[i] + connection_count, per_page));
    }
    return total;
}

static unsigned output_pages(void)
{
    return lwip_output_stock[OUTPUT_RECORDS].pages + lwip_output_stock[OUTPUT_SMALL].pages +
           lwip_output_stock[OUTPUT_FULL].pages;
}

void room_count_senders(int change)
{
    unsigned segments = (output_page_limit - OUTPUT_FULL) * FULL_PACKETS_PER_PAGE;

    /* One share stays free, so that a peer that vanishes does not hold up the next. */
    senders += change;
    room_share = MAX(MIN(segments, MOST_SHARED_SEGMENTS) / (MAX(senders, 1) + 1), LEAST_SHARE);
}

static void lend_to_output(unsigned connection_count)
{
    unsigned promised = pages_with(connection_count) + least_output_pages;

    output_page_limit = least_output_pages + (pages - MIN(pages, promised)) / 2;
    room_count_senders(0);
}

size_t room_start(size_t bytes)
{
    pages = bytes / BLOCK_PAGE_BYTES;
    lwip_input_page_limit = MAX(pages / FIXED_PART, LEAST_INPUT_PAGES);
    least_output_pages = MAX(pages / FIXED_PART, LEAST_OUTPUT_PAGES);
    for (int i = 0; i < GENERAL_FULL; i++)
        other_blocks[i] = lwip_general_stock[i].blocks + SPARE_BLOCKS;
    /* Segments that came early have their records here. */
    other_blocks[GENERAL_RECORDS] += lwip_input_page_limit * SMALL_PACKETS_PER_PAGE;
    lend_to_output(0);

    unsigned least = pages_with(1) + least_output_pages;
    return (size_t)(least - MIN(least, pages)) * BLOCK_PAGE_BYTES;
}

enum admission room_for_connection(void)
{
    unsigned needed = pages_with(connections() + 1);

    lend_to_output(connections() + 1);
    if (needed + least_output_pages > pages)
        return ROOM_IS_TAKEN;
    return needed + output_pages() > pages ? ROOM_IS_LENT : ROOM_IS_FREE;
}

unsigned room_time_wait_limit(void)
{
    return MIN(pages, MOST_TIME_WAITS); /* about a tenth of the memory */
}

static __attribute__((noinline)) unsigned count_free_segments(void)
{
    const struct shelf *full = &lwip_output_stock[OUTPUT_FULL];
    unsigned others = lwip_pages_with_room(lwip_output_stock, OUTPUT_FULL);

    lend_to_output(connections());
    if (others + full->pages > output_page_limit)
        return 0;
    return (output_page_limit - others) * FULL_PACKETS_PER_PAGE - full->blocks;
}

unsigned room_for_segments(void)
{
    return output_pages() + AMPLE_PAGES <= output_page_limit ? AMPLE_PAGES : count_free_segments();
}
