/* Takes memory and gives it back in every way, in the longest steps that there are; for ever. */
#include <interfaces/chanmgr.h>
#include <interfaces/system.h>
#include <janus/self.h>

#include "tests/lib/libc/check.h"

enum {
    PAGES = 200,
};

static void go_round(uint64_t here, uint64_t there)
{
    struct janus_region region;
    uint32_t thread = 0;

    CHECK(system_map(here, PAGES) == 0);
    for (uint64_t page = 0; page < PAGES; page++)
        *(volatile char *)(here + page * PAGE_BYTES) = 1;
    CHECK(system_protect(here, PAGES, SYSTEM_ACCESS_READ) == 0);
    CHECK(system_move(here, there, PAGES) == 0);
    CHECK(system_unmap(here, (there - here) / PAGE_BYTES + PAGES) == 0);
    CHECK(chanmgr_share((uint64_t)PAGES * PAGE_BYTES, &region) == 0);
    CHECK(janus_region_free(&region) == 0);
    CHECK(system_thread_create(janus_core(), &thread) == 0 && system_thread_destroy(thread) == 0);
}

void janus_init(void)
{
    const uint64_t here = janus_self.base + HEAP_AREA + (32ULL << 30);

    for (int round = 1;; round++) {
        go_round(here, here + (100ULL << 30));
        if (round == 20)
            puts("has gone round");
    }
}
