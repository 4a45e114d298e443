/* The paging calls of lib/linux/memory/pages.h, on real page tables. */
#include <janus.h>
#include <janus/self.h>
#include <pthread.h>

#include "kernel/abi/syscall.h"
#include "lib/linux/memory/pages.h"
#include "tests/lib/libc/check.h"

enum {
    READ_WRITE = FLAT_READ | FLAT_WRITE,
    ROUNDS = 30,
    CONTESTED_ROUNDS = 400,
    NEAR = 0x400000,
    FAR = 0x7000000000,
    GIB = 1 << 30,
};

#define WORD(address) (*(volatile uint64_t *)(address))

static _Atomic uint64_t moved, seen;

static root_id new_root(void)
{
    root_id root = 0;

    CHECK(pages_make_root(&root) == 0);
    return root;
}

static void write_fresh_page(root_id root, uint64_t address, uint64_t value)
{
    CHECK(pages_fill(root, address, READ_WRITE) == 1 && WORD(address) == 0);
    WORD(address) = value;
}

static uint64_t discard_all(root_id root)
{
    return pages_discard(root, FLAT_START, janus_self.base);
}

static void a_fork_copies_on_write_and_costs_only_what_is_mapped(void)
{
    const uint64_t left = pages_left();
    const root_id child = new_root();

    write_fresh_page(FIRST_ROOT, NEAR, 1);
    write_fresh_page(FIRST_ROOT, FAR, 2);
    const long before = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_SYSTEM_CALLS);
    CHECK(pages_fork(child, FIRST_ROOT, FLAT_START, janus_self.base) > 0);
    CHECK(kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_SYSTEM_CALLS) - before < 100);

    CHECK(pages_fill(FIRST_ROOT, NEAR, READ_WRITE) == 0 && ++WORD(NEAR) == 2);
    pages_enter(child);
    CHECK(WORD(NEAR) == 1 && WORD(FAR) == 2 && pages_count(child, NEAR, FAR + PAGE_BYTES) == 2);
    pages_enter(FIRST_ROOT);
    CHECK(discard_all(child) == 2 && discard_all(FIRST_ROOT) == 2);
    pages_drop_root(child);
    CHECK(pages_left() == left);
}

static void borrowing_stops_at_a_page_that_is_there_or_has_no_source(void)
{
    static const uint64_t constant[PAGE_BYTES / 8] __attribute__((aligned(PAGE_BYTES))) = {7};
    const uint64_t left = pages_left(), own = pages_own_start();

    CHECK(pages_borrow(FIRST_ROOT, FAR, FAR + PAGE_BYTES, (uint64_t)constant, READ_WRITE) == 1);
    CHECK(pages_fill(FIRST_ROOT, FAR, READ_WRITE) == 0 && ++WORD(FAR) == 8 && WORD(constant) == 7);

    for (uint64_t page = 0; page < 4; page++)
        write_fresh_page(FIRST_ROOT, own + page * PAGE_BYTES, page);
    CHECK(pages_share(FIRST_ROOT, NEAR + 2 * PAGE_BYTES, own, READ_WRITE) == 1);
    CHECK(pages_borrow(FIRST_ROOT, NEAR, FAR, own, FLAT_READ) == 2 && WORD(NEAR + PAGE_BYTES) == 1);
    CHECK(pages_borrow(FIRST_ROOT, NEAR, FAR, own, FLAT_READ) == 0);
    CHECK(pages_borrow(FIRST_ROOT, NEAR + 8 * PAGE_BYTES, FAR, own, FLAT_READ) == 4);
    CHECK(pages_borrow(FIRST_ROOT, GIB, FAR, own + 4ULL * PAGE_BYTES, FLAT_READ) == 0);
    CHECK(pages_fill_absent(FIRST_ROOT, NEAR + 6 * PAGE_BYTES, FAR, FLAT_READ) == 2);
    CHECK(pages_fill_absent(FIRST_ROOT, NEAR, FAR, FLAT_READ) == 0 && !WORD(NEAR + 7 * PAGE_BYTES));
    WORD(NEAR + 2 * PAGE_BYTES) = 9;
    CHECK(WORD(own) == 9 && discard_all(FIRST_ROOT) == 10);
    CHECK(pages_discard(FIRST_ROOT, own, pages_own_end()) == 4 && pages_left() == left);
}

static void all_memory_can_be_had_and_a_move_without_any_changes_nothing(void)
{
    const uint64_t left = pages_left();
    uint64_t next = NEAR + PAGE_BYTES;
    root_id count = 0, root = 0;

    write_fresh_page(FIRST_ROOT, NEAR, 1);
    write_fresh_page(FIRST_ROOT, NEAR + GIB, 2);
    write_fresh_page(FIRST_ROOT, FAR - PAGE_BYTES, 3);
    while (pages_make_root(&root) == 0)
        CHECK(root == ++count);
    CHECK(count > 3000 && pages_left() < 4);
    while (pages_fill_absent(FIRST_ROOT, next, FAR, 0) > 0)
        next = NEAR + pages_count(FIRST_ROOT, NEAR, GIB) * PAGE_BYTES;
    CHECK(pages_left() == 0);
    pages_drop_root(count--);
    pages_drop_root(count--);
    /* Those two pages pay for the nodes of the first place, but not of the second. */
    CHECK(pages_move(FIRST_ROOT, NEAR, NEAR + 2ULL * GIB, FAR) == -ENOMEM);
    CHECK(WORD(NEAR) == 1 && WORD(NEAR + GIB) == 2 && !pages_count(FIRST_ROOT, FAR, 2 * FAR));
    while (count)
        pages_drop_root(count--);
    discard_all(FIRST_ROOT);
    CHECK(pages_left() == left && left <= pages_total());
}

static pthread_t start_beside(void *(*function)(void *), uint64_t argument)
{
    pthread_t thread;

    pages_spare_for_constructor();
    CHECK(janus_create_threads_on(1) == 0);
    CHECK(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}

/* It never enters the kernel by itself, so only a shootdown makes it forget the old pages. */
static void *watch(void *root)
{
    pages_enter((root_id)root);
    for (uint64_t round = 1; round <= ROUNDS; seen = round++) {
        while (moved != round)
            __builtin_ia32_pause();
        CHECK(WORD(NEAR) == round && WORD(pages_own_start()) == round);
    }
    pages_enter(FIRST_ROOT);
    return NULL;
}

/* The old page stays in use, so that the new one is another frame. */
static void changes_are_seen_in_another_root_on_another_core(void)
{
    const uint64_t own = pages_own_start();
    const root_id root = new_root();
    pthread_t watcher = start_beside(watch, root);

    for (uint64_t round = 1; round <= ROUNDS; round++) {
        const uint64_t fresh = own + round * PAGE_BYTES;

        write_fresh_page(FIRST_ROOT, fresh, round);
        pages_discard(FIRST_ROOT, own, own + PAGE_BYTES);
        pages_discard(root, NEAR, NEAR + PAGE_BYTES);
        CHECK(pages_share(FIRST_ROOT, own, fresh, FLAT_READ) == 1);
        CHECK(pages_share(root, NEAR, fresh, FLAT_READ) == 1);
        for (moved = round; seen != round;)
            __builtin_ia32_pause();
    }
    CHECK(pthread_join(watcher, NULL) == 0 && discard_all(root) == 1);
    pages_drop_root(root);
    CHECK(pages_discard(FIRST_ROOT, own, pages_own_end()) == ROUNDS + 1);
}

static void *come_and_go(void *address)
{
    for (uint64_t round = 1; round <= CONTESTED_ROUNDS; round++) {
        write_fresh_page(FIRST_ROOT, (uint64_t)address, round);
        CHECK(pages_discard(FIRST_ROOT, (uint64_t)address, (uint64_t)address + PAGE_BYTES) == 1);
    }
    return NULL;
}

/* The two pages share their nodes, which come and go too. */
static void two_cores_page_at_once(void)
{
    pthread_t other = start_beside(come_and_go, NEAR + PAGE_BYTES);

    come_and_go((void *)NEAR);
    CHECK(pthread_join(other, NULL) == 0 && discard_all(FIRST_ROOT) == 0);
}

int main(void)
{
    RUN(a_fork_copies_on_write_and_costs_only_what_is_mapped);
    RUN(borrowing_stops_at_a_page_that_is_there_or_has_no_source);
    RUN(all_memory_can_be_had_and_a_move_without_any_changes_nothing);
    RUN(changes_are_seen_in_another_root_on_another_core);
    RUN(two_cores_page_at_once);
    return 0;
}
