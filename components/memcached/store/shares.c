#include "shares.h"

#include <err.h>
#include <interfaces/system.h>
#include <stdlib.h>
#include <sys/param.h>

#include "clearing.h"
#include "numbers.h"

enum {
    /* Small pages waste less of a small share, and large ones cut a large item into fewer chunks.
     */
    MIN_PAGE_BYTES = 4 << 10,
    USUAL_PAGE_BYTES = 32 << 10,
    MAX_PAGE_BYTES = 256 << 10,
    PAGES_PER_SHARE = 32,
    PAGES_PER_LARGEST_ITEM = 64,

    SPARE_PAGES = 2, /* in each share: one is open, and one is being cleared */
    MAX_RESERVE_BYTES = 48 << 20,
    MAX_OVERDRAFT_BYTES = 4 << 20,

    /* These bound the work of one request. */
    MAX_CLEARINGS = 64,
    MAX_GENTLE_CLEARINGS = 32,
    MAX_REFUSALS = 4,
    MAX_PAGES_SKIPPED = 512,
    MAX_RECLAIMS = 4096,
};

struct shares shares;

static uint64_t usable_bytes; /* of the component's memory, for pages and connections */
static size_t clients_bytes;  /* set aside besides */
static size_t page_limit;
static size_t overdraft_pages;

/*
 * A share has a quarter more in pages than it promises in blocks. A page wastes less than a fifth
 * unless it is sparse, so a keyspace within its share always has a page to gain without evicting.
 */
static size_t pages_in_share(size_t share_bytes)
{
    return howmany(share_bytes + share_bytes / 4, pages.bytes) + SPARE_PAGES;
}

static size_t largest_share(void)
{
    size_t reserve = MIN(usable_bytes / 3, (size_t)MAX_RESERVE_BYTES);

    /* What is set aside is for connections too, so it may stand in for half of their reserve. */
    reserve -= MIN(clients_bytes, reserve / 2);
    size_t count = (usable_bytes - reserve) / pages.bytes / keyspace_count;

    return count > SPARE_PAGES ? (count - SPARE_PAGES) * pages.bytes / 5 * 4 : 0;
}

static void divide(size_t share_bytes)
{
    shares.bytes = share_bytes;
    pages.share = pages_in_share(share_bytes);
    page_limit = pages.share * keyspace_count;
    shares.other_bytes = usable_bytes - page_limit * pages.bytes;
    overdraft_pages = MIN(shares.other_bytes / 8, (size_t)MAX_OVERDRAFT_BYTES) / pages.bytes;
}

static size_t page_bytes_for(size_t share_bytes)
{
    size_t most = MAX(USUAL_PAGE_BYTES, settings.item_size_max / PAGES_PER_LARGEST_ITEM);
    size_t bytes = MIN_PAGE_BYTES;

    most = MIN(MIN(most, (size_t)MAX_PAGE_BYTES), share_bytes / PAGES_PER_SHARE);
    while (2 * bytes <= most)
        bytes *= 2;
    return bytes;
}

void shares_start(size_t reserved_bytes)
{
    size_t wanted = settings.maxbytes / keyspace_count;
    uint64_t pool_bytes;

    system_memory(&pool_bytes, &usable_bytes);
    usable_bytes -= MIN(usable_bytes, reserved_bytes);
    clients_bytes = reserved_bytes;
    pages_start(page_bytes_for(MIN(wanted, usable_bytes / keyspace_count)));
    if (largest_share() == 0)
        errx(EXIT_FAILURE, "its memory leaves no room for items");
    if (largest_share() < wanted)
        warnx("its memory has room for %zuK of items, not the %zuM of -m",
              largest_share() * keyspace_count >> 10, settings.maxbytes >> 20);
    divide(MIN(wanted, largest_share()));

    /* memcached's size classes live on in its statistics, but it has no slabs to move. */
    settings.slab_automove = 0;
    largest_number_item = (size_t)settings.slab_chunk_size_max;
    /* An item's flags come on top: see wrapped/lists.c. */
    settings.slab_chunk_size_max =
        (int)MIN(largest_number_item, pages.largest_block - sizeof(uint32_t));
}

/* The admin command cache_memlimit. */
bool slabs_adjust_mem_limit(size_t bytes)
{
    if (bytes / keyspace_count > largest_share())
        return false;
    pthread_mutex_lock(&pages_lock);
    settings.maxbytes = bytes;
    divide(bytes / keyspace_count);
    for (unsigned number = 0; number < keyspace_count; number++)
        holding_review(&keyspaces[number].holding);
    shares.is_overdrawn = pages.held > page_limit;
    pthread_mutex_unlock(&pages_lock);
    return true;
}

static bool is_within_share(const struct holding *holding)
{
    return holding->live_bytes <= shares.bytes;
}

static bool is_past_option(struct holding *holding)
{
    return keyspace_holding(holding)->item_bytes > settings.maxbytes;
}

/* Past its share, a keyspace is worth the copying only where much is gained. */
static bool compact(struct holding *holding)
{
    for (size_t left = MIN(holding->sparse_count, (size_t)MAX_PAGES_SKIPPED); left > 0; left--) {
        struct page *page = TAILQ_FIRST(&holding->sparse);

        if (!page || (!is_within_share(holding) && !page_is_hollow(page)))
            break;
        if (page_clear(page, EVICT_NONE))
            return true;
    }
    return false;
}

static bool evict(struct holding *holding, enum eviction eviction, size_t most_skipped)
{
    for (size_t left = MIN(holding->page_count, most_skipped); left > 0; left--) {
        struct page *page = TAILQ_FIRST(&holding->pages);

        if (is_within_share(holding) || (!settings.evict_to_free && !page_has_stale_items(page)))
            break;
        if (page_clear(page, settings.evict_to_free ? eviction : EVICT_NONE))
            return true;
    }
    return false;
}

/* Clears one page. False if there is none that it may. */
static bool shrink(struct holding *holding, enum eviction eviction, size_t most_skipped)
{
    return (!is_past_option(holding) && compact(holding)) || evict(holding, eviction, most_skipped);
}

static struct holding *next_borrower(void)
{
    struct holding *borrower = TAILQ_FIRST(&pages.borrowers);

    if (borrower) {
        TAILQ_REMOVE(&pages.borrowers, borrower, among_borrowers);
        TAILQ_INSERT_TAIL(&pages.borrowers, borrower, among_borrowers);
    }
    return borrower;
}

/* Under -M nothing could be taken back, so nothing is lent. */
static bool is_at_its_limit(struct holding *holding)
{
    return is_past_option(holding) ||
           (!settings.evict_to_free && holding->page_count >= pages.share);
}

/* Who must shrink before the taker gets a page, or NULL. Borrowers tend towards equal parts. */
static struct holding *choose_giver(struct holding *taker, size_t pages_before)
{
    if (is_at_its_limit(taker))
        return taker;
    if (pages.held < page_limit || taker->page_count < pages_before)
        return NULL;

    struct holding *borrower = next_borrower();
    if (taker->page_count < pages.share)
        return borrower;
    return borrower && borrower->page_count > taker->page_count + 1 ? borrower : taker;
}

/* Within its share a keyspace gets a page even if no borrower could give one up just now. */
static bool may_open_page(struct holding *taker, size_t pages_before)
{
    if (!settings.evict_to_free)
        return !is_at_its_limit(taker);
    return is_within_share(taker) || taker->page_count < MAX(pages.share, pages_before) ||
           pages.held < page_limit;
}

static __attribute__((noinline)) void *take_from_new_page(struct holding *taker, size_t bytes)
{
    size_t pages_before = taker->page_count;
    struct holding *giver;
    void *content = NULL;

    for (int step = 0, refusals = 0; !content && step < MAX_CLEARINGS && refusals < MAX_REFUSALS &&
                                     (giver = choose_giver(taker, pages_before));
         step++) {
        enum eviction eviction = step < MAX_GENTLE_CLEARINGS ? EVICT_UNREAD : EVICT_ALL;
        bool may_pay_itself = giver != taker && taker->page_count >= pages.share;

        if (!shrink(giver, eviction, MAX_PAGES_SKIPPED) &&
            !(may_pay_itself && shrink(taker, eviction, MAX_PAGES_SKIPPED)))
            refusals++;
        content = block_take(taker, bytes);
    }
    if (!content && may_open_page(taker, pages_before) && page_open(taker))
        content = block_take(taker, bytes);
    if (pages.held > page_limit + overdraft_pages)
        shares.is_overdrawn = true;
    return content;
}

void *shares_take(struct keyspace *keyspace, size_t bytes)
{
    void *content = block_take(&keyspace->holding, bytes);

    return content ? content : take_from_new_page(&keyspace->holding, bytes);
}

struct keyspace *shares_reclaim(void)
{
    struct holding *stuck = NULL;

    pthread_mutex_lock(&pages_lock);
    shares.is_overdrawn = false;
    for (int step = 0; step < MAX_RECLAIMS && pages.held > page_limit; step++) {
        struct holding *borrower = next_borrower();

        if (shrink(borrower, EVICT_ALL, borrower->page_count)) {
            stuck = stuck == borrower ? NULL : stuck;
        } else if (stuck == borrower) {
            break;
        } else if (!stuck) {
            stuck = borrower;
        }
    }
    bool is_settled = pages.held <= page_limit + overdraft_pages;
    pthread_mutex_unlock(&pages_lock);
    return is_settled || !stuck ? NULL : keyspace_holding(stuck);
}
