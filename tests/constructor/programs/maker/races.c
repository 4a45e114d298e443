/* A server is deleted amid its client's work on memory. These need -icount. */
#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "scenes.h"
#include "steps.h"

enum {
    DELAY_STEP = 2000,
    ALLOCATION_BYTES = 16 << 20,
};

static uint32_t single;
static struct janus_region region;
static _Atomic bool lowly_is_done;

static void *run_lowly(void *job)
{
    sched_set_priority(janus_thread(), SCHED_LOWEST_PRIORITY);
    ((void (*)(void))job)();
    lowly_is_done = true;
    return NULL;
}

/* Returns whether the lowly job was still under way when the urgent one had ended. */
static bool race(void (*lowly)(void), void (*urgent)(void), long delay)
{
    pthread_t thread;

    /* Or the deletion would wait for this, and leave the CPU to the lowly job. */
    EXPECT(control_destroy(single), 0);
    EXPECT(control_await_gone(single, JANUS_FOREVER, &(uint8_t){0}), 0);
    lowly_is_done = false;
    EXPECT(pthread_create(&thread, NULL, run_lowly, lowly), 0);
    sched_yield();
    nanosleep(&(struct timespec){.tv_nsec = delay}, NULL);
    urgent();
    const bool was_under_way = !lowly_is_done;

    pthread_join(thread, NULL);
    return was_under_way;
}

static void delete_server(void)
{
    discard(single);
}

static void share_again(void)
{
    EXPECT(janus_region_free(&region) || plugin_share(DESK_LARGE_REGION, &region), 0);
}

static void allocate(void)
{
    void *volatile block = malloc(ALLOCATION_BYTES);

    free(block);
}

static void delete_early_in_the_allocation(void)
{
    uint64_t total = 0, before = 0, after = 0;

    system_memory(&total, &before);
    delete_server();
    system_memory(&total, &after);
    EXPECT(before > total - ALLOCATION_BYTES / 2 && after > total - ALLOCATION_BYTES / 2, true);
}

void a_deletion_waits_for_no_clients_allocation(void)
{
    single = create(load("single", 1), DESK_REST);
    EXPECT(plugin_share(1, &region), 0);
    EXPECT(race(allocate, delete_early_in_the_allocation, 30 * DELAY_STEP), true);
}

/* Returns whether it has the region. */
static bool successor_has_all_or_nothing(void)
{
    const bool has_it = act_on_region(DESK_ASK_FOR_REGION, region.id);

    EXPECT(act_on_region(DESK_PEEK_AT_REGIONS_END, region.id), has_it ? 0 : JANUS_SERVER_DIED);
    return has_it;
}

void a_successor_has_all_of_a_region_or_nothing(void)
{
    const uint32_t program = load("single", 1);
    int outcomes[2] = {0};

    single = create(program, DESK_REST);
    EXPECT(plugin_share(DESK_LARGE_REGION, &region), 0);
    for (int sharer_is_urgent = 0; sharer_is_urgent < 2; sharer_is_urgent++) {
        for (long delay = 0, has_met = true; has_met; delay += DELAY_STEP) {
            share_again();
            has_met = sharer_is_urgent ? race(delete_server, share_again, delay)
                                       : race(share_again, delete_server, delay);
            single = create(program, DESK_REST);
            outcomes[successor_has_all_or_nothing()]++;
        }
    }
    EXPECT(outcomes[false] && outcomes[true], true);
    discard(single);
}
