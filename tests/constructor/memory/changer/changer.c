/* Changes pages on core 0 that a thread on core 1 has just used, and that its TLB therefore holds.
 */
#include <stdatomic.h>

#include "../flags.h"
#include "../probe.h"

enum change {
    UNMAP,
    PROTECT,
    MOVE,
};

enum {
    ROUNDS = 5,
};

static atomic_bool has_used, has_changed;

/* It makes no call between the two accesses, since that might flush the TLB. */
static void *use_before_and_after(void *unused)
{
    CHECK(!faults(page_word(0), true));
    has_used = true;
    while (!atomic_exchange(&has_changed, false))
        __builtin_ia32_pause();
    return faults(page_word(0), true) ? unused : &has_used;
}

static bool was_stale_after(enum change change)
{
    void *stale = NULL;

    CHECK(system_map(page_address(0), 1) == 0);
    pthread_t user = spawn(use_before_and_after, NULL);
    while (!atomic_exchange(&has_used, false))
        sched_block(janus_now() + MS);
    if (change == UNMAP)
        CHECK(system_unmap(page_address(0), 1) == 0);
    else if (change == PROTECT)
        CHECK(system_protect(page_address(0), 1, SYSTEM_ACCESS_READ) == 0);
    else
        CHECK(system_move(page_address(0), page_address(1), 1) == 0);
    has_changed = true;
    CHECK(pthread_join(user, &stale) == 0 && system_unmap(page_address(0), 2) == 0);
    return stale;
}

static void *stare(void *unused)
{
    uint64_t value = 0;

    (void)unused;
    CHECK(shop_stare(&value) == 0);
    return (void *)value;
}

/* With keys, the other core runs the shop on this component's page table, which is split from its.
 */
static bool was_stale_in_server(uint64_t value)
{
    pthread_t starer = spawn(stare, NULL);
    void *seen = NULL;

    CHECK(shop_replace(value) == 0 && pthread_join(starer, &seen) == 0);
    return (uint64_t)seen != value;
}

static void change_beside_onlooker(void)
{
    while (!flag(IS_COUNTING, 0))
        sched_block(janus_now() + MS);
    for (int round = 0; round < 100; round++) {
        CHECK(system_map(page_address(0), 40) == 0 && system_protect(page_address(0), 40, 0) == 0);
        CHECK(system_move(page_address(0), page_address(40), 40) == 0);
        CHECK(system_unmap(page_address(40), 40) == 0);
    }
    flag(HAS_CHANGED, 1);
    /* Its end would interrupt every core. */
    while (flag(IS_COUNTING, 0))
        sched_block(janus_now() + MS);
}

int main(void)
{
    int stale[4] = {0};

    catch_faults();
    CHECK(janus_create_threads_on(1) == 0);
    for (int round = 1; round <= ROUNDS; round++) {
        for (enum change change = UNMAP; change <= MOVE; change++)
            stale[change] += was_stale_after(change);
        stale[MOVE + 1] += was_stale_in_server(round);
    }
    printf("stale: unmap=%d protect=%d move=%d server=%d\n", stale[0], stale[1], stale[2],
           stale[3]);
    CHECK(shop_release() == 0);
    change_beside_onlooker();
    return 0;
}
