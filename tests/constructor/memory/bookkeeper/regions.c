#include <interfaces/chanmgr.h>
#include <stdatomic.h>

#include "../probe.h"
#include "lib/patina/ring.h"
#include "suites.h"
#include "tests/kernel/dice.h"

enum {
    PAGES = 600,
    BYTES = PAGES * PAGE_BYTES,
    /* Its first page, and the server's two nodes. */
    LEFT_BEHIND = 3,
    MARK = 0x5eed,
    MESSAGE_BYTES = 1000,
    MESSAGES = 1900,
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

/* A ring of nearly the largest size, from this component to itself. */
static struct janus_region offer_ring(void)
{
    struct janus_region ring;

    CHECK(chanmgr_share(ring_bytes(MESSAGE_BYTES, MESSAGES), &ring) == 0);
    *(uint64_t *)ring.base = MARK;
    CHECK(chanmgr_offer(ring.id, janus_find("bookkeeper"), 0,
                        (uint64_t)MESSAGE_BYTES << 32 | MESSAGES) == 0);
    return ring;
}

/* Whether it could connect. A sender that could must be able to touch all of the ring. */
static bool connect_and_touch(const struct janus_region *window)
{
    uint32_t size = 0;
    uint32_t capacity = 0;

    catch_faults();
    if (chanmgr_connect(window->id, janus_find("bookkeeper"), 0, 0, &size, &capacity) < 0)
        return false;
    CHECK(!faults((uint64_t *)((char *)window->base + ring_bytes(size, capacity)) - 1, true));
    CHECK(chanmgr_close(window->id) == 0);
    return true;
}

static void a_receiver_that_shrinks_its_ring_makes_no_sender_fault(void)
{
    struct janus_region window;

    CHECK(chanmgr_share(8, &window) == 0);
    struct janus_region ring = offer_ring();
    const uint32_t id = ring.id;

    CHECK(janus_region_free(&ring) == 0 && chanmgr_share(8, &ring) == 0 && ring.id == id);
    CHECK(!connect_and_touch(&window));
    CHECK(chanmgr_close(id) == 0);
    CHECK(janus_region_free(&ring) == 0 && janus_region_free(&window) == 0);
}

static struct janus_region doomed;
static atomic_bool is_watching;

static void *free_once_shown(void *window)
{
    is_watching = true;
    while (*(volatile uint64_t *)window != MARK)
        __builtin_ia32_pause();
    CHECK(janus_region_free(&doomed) == 0);
    return NULL;
}

static void a_receiver_that_frees_its_ring_meanwhile_makes_no_sender_fault(void)
{
    struct janus_region window;

    CHECK(janus_create_threads_on(1) == 0);
    /* Until the other core has come in time. */
    for (bool has_connected = true; has_connected; is_watching = false) {
        CHECK(chanmgr_share(8, &window) == 0);
        doomed = offer_ring();
        const uint32_t id = doomed.id;
        pthread_t receiver = spawn(free_once_shown, window.base);

        while (!is_watching)
            sched_block(janus_now() + MS / 10);
        has_connected = connect_and_touch(&window);
        *(volatile uint64_t *)window.base = MARK;
        CHECK(pthread_join(receiver, NULL) == 0 && chanmgr_close(id) == 0);
        CHECK(janus_region_free(&window) == 0);
    }
}

void test_regions(void)
{
    CASE(a_freed_region_is_gone_for_both_and_its_memory_comes_back);
    CASE(a_region_can_be_freed_only_by_its_client);
    CASE(a_servers_note_cannot_lie_in_a_region);
    CASE(a_server_that_goes_on_using_it_never_faults_or_sees_other_data);
    CASE(a_receiver_that_shrinks_its_ring_makes_no_sender_fault);
    CASE(a_receiver_that_frees_its_ring_meanwhile_makes_no_sender_fault);
}
