#include <interfaces/depot.h>
#include <stdatomic.h>

#include "../cell.h"
#include "tests/components/sched/realtime/scene.h"

static volatile uint64_t *_Atomic cell;
static atomic_bool keeps_cell;

long serve_depot_attach(uint32_t region)
{
    cell = janus_region_bytes(region, 0, CELL_WORDS * sizeof *cell);
    return 0;
}

long serve_depot_echo(uint64_t value, uint64_t *value_again, uint64_t *caller)
{
    void *block = malloc(value % 1000);

    *value_again = value;
    *caller = janus_caller();
    __asm__ volatile("" : : "r"(block) : "memory");
    free(block);
    return 0;
}

/* Word CELL_WORDS says whether to hold on to a stopped inmate's cell. */
long serve_depot_poke(uint32_t word, uint64_t value)
{
    if (word == CELL_WORDS)
        keeps_cell = value;
    else
        cell[word] = value;
    return 0;
}

long serve_depot_peek(uint32_t word, uint64_t *value)
{
    if (!cell)
        return -ENOENT;
    *value = cell[word];
    return 0;
}

void janus_client_gone(uint64_t client)
{
    (void)client;
    while (keeps_cell)
        sleep_until(janus_now() + MS);
    cell = NULL;
}

static void *stare(void *stale)
{
    for (;;)
        ((volatile uint64_t *)stale)[STARES]++;
    return NULL;
}

long serve_depot_stare(void)
{
    CHECK(janus_create_threads_on(1) == 0);
    spawn(stare, (void *)cell);
    return 0;
}

long serve_depot_crash(void)
{
    __builtin_trap();
}
