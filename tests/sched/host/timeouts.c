/* timeouts SEED: the heap against a search of an array, from empty to full and back. */
#include "components/sched/timeouts.c"

#include <stdbool.h>

#include "tests/kernel/dice.h"
#include "tests/libc/check.h"

static struct timeouts heap;
static struct timeout all[MAX_THREADS];
static bool is_in[MAX_THREADS];
static uint64_t dice;
static uint64_t steps;

static void check_first(uint32_t population)
{
    const struct timeout *first = timeouts_first(&heap);

    CHECK(!first || is_in[first - all]);
    for (uint32_t i = 0; i < population; i++)
        CHECK(!is_in[i] || (first && first->deadline <= all[i].deadline));
    steps++;
}

static void add(uint32_t i)
{
    all[i].deadline = ONE_OF(&dice, below(&dice, 8), roll(&dice), boundary(&dice));
    timeouts_add(&heap, &all[i]);
    is_in[i] = true;
}

static void take_out(struct timeout *timeout)
{
    timeouts_remove(&heap, timeout);
    is_in[timeout - all] = false;
}

static void run(uint32_t population)
{
    for (uint32_t i = 0; i < population; i++)
        add(i);
    for (int step = 0; step < 4000; step++) {
        uint32_t i = below(&dice, population);

        if (!is_in[i] && below(&dice, 4))
            add(i);
        else
            take_out(&all[i]);
        check_first(population);
    }
    while (timeouts_first(&heap)) {
        take_out(timeouts_first(&heap));
        check_first(population);
    }
}

int main(int count, char **words)
{
    CHECK(count == 2);
    dice = strtoull(words[1], NULL, 0);
    for (uint32_t population = 1; population < 40; population++)
        run(population);
    run(MAX_THREADS);
    printf("%lu steps\n", steps);
    return 0;
}
