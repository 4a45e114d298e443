#include <interfaces/chanmgr.h>
#include <stdatomic.h>

#include "../probe.h"
#include "suites.h"
#include "tests/kernel/dice.h"

enum {
    PAGES = 600,
    BYTES = PAGES * PAGE_BYTES,
    /* Its first page, and the server's two nodes. */
    LEFT_BEHIND = 3,
    MARK = 0x5eed,
};

static long read_word(uint32_t region, uint64_t offset)
{
    uint64_t value = 0;
    long status = shop_read(region, offset, &value);

    return status < 0 ? status : (long)value;
}

static void a_freed_region_is_gone_for_both_and_its_memory_comes_back(void)
{
    struct janus_region region;
    const uint64_t before = free_pages();

    catch_faults();
    CHECK(shop_share(BYTES, &region) == 0);
    const struct janus_region old = region;
    volatile uint64_t *last = (uint64_t *)((char *)region.base + BYTES) - 1;

    *last = MARK;
    CHECK(read_word(region.id, BYTES - 8) == MARK);
    CHECK(janus_region_free(&region) == 0 && !region.id && !region.base);
    CHECK(free_pages() == before - LEFT_BEHIND);
    CHECK(faults(old.base, false) && faults(last, false));
    CHECK(read_word(old.id, 0) == -ENOENT);
    CHECK(system_region_free(old.id) == -ENOENT && janus_region_free(&region) == -ENOENT);
    CHECK(system_region_free(UINT32_MAX) == -ENOENT);

    /* The id comes again, with its new size. */
    CHECK(shop_share(100, &region) == 0 && region.id == old.id);
    CHECK(read_word(region.id, 0) == 0 && read_word(region.id, 96) == -ENOENT);
    CHECK(janus_region_free(&region) == 0 && free_pages() == before - LEFT_BEHIND);
}

static void a_region_can_be_freed_only_by_its_client(void)
{
    uint32_t others = 0;

    /* The filler has made one. */
    for (uint32_t id = 0; id < janus_self.ids.regions; id++) {
        others += shop_describe(id, 0) == 0;
        CHECK(system_region_free(id) == -ENOENT);
    }
    CHECK(others == 1);
}

static void a_servers_note_cannot_lie_in_a_region(void)
{
    struct janus_region first;
    struct janus_region second;

    CHECK(shop_share(8, &first) == 0 && shop_share(8, &second) == 0);
    *(uint64_t *)second.base = MARK;
    CHECK(shop_describe(first.id, (uintptr_t)second.base - janus_self.base) == 0);
    CHECK(janus_region_free(&first) == 0 && *(volatile uint64_t *)second.base == MARK);
    CHECK(janus_region_free(&second) == 0);
}

static atomic_bool is_over;
static _Atomic uint64_t sweeps;

static void *sweep(void *unused)
{
    for (; !is_over; sweeps++)
        CHECK(shop_sweep(MARK) == 0);
    return unused;
}

static void await_a_whole_sweep(void)
{
    for (uint64_t seen = sweeps; sweeps < seen + 2;)
        sched_block(janus_now() + MS / 10);
}

/* What the regions give back becomes heap, where the server must neither read nor write. */
static void a_server_that_goes_on_using_it_never_faults_or_sees_other_data(void)
{
    struct janus_region region;
    uint64_t dice = number("seed");
    uint64_t level = 0;

    CHECK(shop_share(BYTES, &region) == 0 && shop_keep(region.id, BYTES) == 0);
    CHECK(janus_create_threads_on(1) == 0);
    pthread_t sweeper = spawn(sweep, NULL);
    for (int round = 0; round < 24; round++) {
        CHECK(janus_region_free(&region) == 0);
        CHECK(round <= 2 || free_pages() == level);
        level = free_pages();
        CHECK(system_map(page_address(0), PAGES) == 0);
        for (uint64_t page = 0; page < PAGES; page++)
            *page_word(page) = ~page;
        await_a_whole_sweep();
        for (uint64_t page = 0; page < PAGES; page++)
            CHECK(*page_word(page) == ~page);
        CHECK(system_unmap(page_address(0), PAGES) == 0);
        /* Also with another server, under the same id. */
        CHECK((round % 3 == 1 ? chanmgr_share(8, &region)
                              : shop_share(1 + below(&dice, BYTES), &region)) == 0);
    }
    is_over = true;
    CHECK(pthread_join(sweeper, NULL) == 0 && janus_region_free(&region) == 0);
}

void test_regions(void)
{
    CASE(a_freed_region_is_gone_for_both_and_its_memory_comes_back);
    CASE(a_region_can_be_freed_only_by_its_client);
    CASE(a_servers_note_cannot_lie_in_a_region);
    CASE(a_server_that_goes_on_using_it_never_faults_or_sees_other_data);
}
