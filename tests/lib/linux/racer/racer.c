/* A flat component with a thread on each of two cores, which call the pager themselves. */
#include <interfaces/flat_pager.h>
#include <interfaces/system.h>
#include <janus.h>
#include <pthread.h>

#include "kernel/abi/flat.h"
#include "tests/lib/libc/check.h"

enum {
    ROUNDS = 100,
    CONTESTED_ROUNDS = 3000,
    WATCHED = 0x400000,
    SPARE = 0x7000000000,
    SET_ASIDE = 32,
};

static _Atomic uint64_t moved, seen;

static volatile uint64_t *fresh_page(uint64_t address)
{
    CHECK(flat_pager_supply(address, address + PAGE_BYTES, 0, FLAT_READ | FLAT_WRITE) == 0);
    CHECK(*(volatile uint64_t *)address == 0);
    return (volatile uint64_t *)address;
}

static void discard(uint64_t address)
{
    CHECK(flat_pager_discard(address, address + PAGE_BYTES) == 0);
}

static pthread_t start_beside(void *(*function)(void *), uint64_t argument)
{
    pthread_t thread;

    CHECK(janus_create_threads_on(1) == 0);
    CHECK(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}

/* It never enters the kernel by itself, so only a shootdown makes it forget the old page. */
static void *watch(void *unused)
{
    for (uint64_t round = 1; round <= ROUNDS; seen = round++) {
        while (moved != round)
            __builtin_ia32_pause();
        CHECK(*(volatile uint64_t *)WATCHED == round);
    }
    return unused;
}

static void moves_are_seen(void)
{
    pthread_t watcher = start_beside(watch, 0);

    for (uint64_t round = 1; round <= ROUNDS; round++) {
        *fresh_page(SPARE) = round;
        discard(WATCHED);
        CHECK(flat_pager_move(SPARE, SPARE + PAGE_BYTES, WATCHED) == 0);
        for (moved = round; seen != round;)
            __builtin_ia32_pause();
    }
    CHECK(pthread_join(watcher, NULL) == 0);
    discard(WATCHED);
}

static void *come_and_go(void *address)
{
    for (uint64_t round = 1; round <= CONTESTED_ROUNDS; round++) {
        *fresh_page((uint64_t)address) = round;
        discard((uint64_t)address);
    }
    return NULL;
}

/* The two pages share their nodes, which come and go too. */
static void both_at_once(void)
{
    pthread_t other = start_beside(come_and_go, WATCHED + PAGE_BYTES);
    uint64_t total = 0, before = 0, after = 0;

    come_and_go((void *)WATCHED);
    CHECK(pthread_join(other, NULL) == 0);
    CHECK(system_memory(&total, &before) == 0 && system_set_aside(0) == 0);
    CHECK(system_memory(&total, &after) == 0 && after - before == (uint64_t)SET_ASIDE * PAGE_BYTES);
}

int main(void)
{
    CHECK(system_set_aside(SET_ASIDE) == SET_ASIDE);
    RUN(moves_are_seen);
    RUN(both_at_once);
    return 0;
}
