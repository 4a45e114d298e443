/* The referee as a flat component, whose pages the fuzzer maps. They must all come back. */
#include <interfaces/flat_pager.h>
#include <interfaces/system.h>
#include <janus/self.h>

#include "kernel/abi/flat.h"
#include "tests/kernel/referee/referee.c" /* NOLINT(bugprone-suspicious-include) */

enum {
    SET_ASIDE = 48,
};

static uint64_t take_back(void)
{
    uint64_t total = 0, before = 0, after = 0;

    CHECK(system_memory(&total, &before) == 0 && system_set_aside(0) == 0);
    CHECK(system_memory(&total, &after) == 0);
    return (after - before) / PAGE_BYTES;
}

static void check_pages(void)
{
    const uint64_t unused = take_back();

    CHECK(flat_pager_discard(FLAT_START, janus_self.base) == 0);
    CHECK(flat_pager_discard(janus_self.base + key_base(1), FLAT_END) == 0);
    CHECK(unused < SET_ASIDE && unused + take_back() == SET_ASIDE);
    puts("all of its pages have come back");
}

void janus_init(void)
{
    CHECK(system_set_aside(SET_ASIDE) == SET_ASIDE && atexit(check_pages) == 0);
}
