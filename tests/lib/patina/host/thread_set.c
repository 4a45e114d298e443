/* Compares a set with an array of flags, well past the few that it holds in itself. */
#include "lib/patina/thread_set.h"

#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

static bool is_in[MAX_THREADS];
static uint32_t visits;

static long visit(uint32_t thread)
{
    CHECK(is_in[thread]);
    return ++visits;
}

int main(void)
{
    struct thread_set set = {0};
    uint64_t dice = 1;

    for (uint32_t count = 0; count < 4 * THREAD_SET_FEW;) {
        const uint32_t thread = MAX_THREADS - 1 - below(&dice, 200) * 329;

        CHECK(thread_set_has(&set, thread) == is_in[thread]);
        CHECK(thread_set_add(&set, thread) == 0 && thread_set_has(&set, thread));
        count += !is_in[thread];
        is_in[thread] = true;
        visits = 0;
        thread_set_visit(&set, visit);
        CHECK(visits == count && (count > THREAD_SET_FEW) == (set.others != NULL));
        CHECK(!thread_set_has(&set, MAX_THREADS) && !thread_set_has(&set, UINT32_MAX));
    }
    thread_set_clear(&set);
    return thread_set_has(&set, MAX_THREADS - 1);
}
