/* Many rounds, many waiters and many threads. */
#include <interfaces/sched.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scenes.h"
#include "steps.h"
#include "storm.h"

enum {
    CROWD = 100,
};

static struct description shared_description;

/* Each round has a program of its own, every tenth a thread and a region too. */
void churn(void)
{
    const long rounds = strtol(getenv("rounds") ?: "0", NULL, 10);
    const long first_id = janus_find("plugin-0");

    /* Once, since malloc ends up keeping a block that is taken and freed so often. */
    const struct description description = describe("plugin");
    char *version = in_file("PLUGIN-VERSION-") + strlen("PLUGIN-VERSION-");
    for (long round = 0; round < rounds; round++) {
        *version = (char)('0' + round % 10);
        const uint64_t start = janus_now();
        const long program = round == 1 ? try_load("plugin") : load_described(&description, NULL);
        const uint64_t loaded = janus_now();
        const uint32_t component = create(program, round % 10 ? DESK_REST : DESK_BUSY);

        if (round == 1)
            printf("a load took %lu ns, a creation %lu\n", loaded - start, janus_now() - loaded);
        EXPECT(control_unload(program), 0);
        EXPECT(note(DESK_VERSION), round % 10);
        EXPECT(component - first_id < PLUGINS, true);
        discard(component);
    }
    free((void *)description.functions);
    printf("made and deleted %ld\n", rounds);
}

static void *await_end(void *component)
{
    uint8_t status = 0;

    EXPECT(control_await_gone((uintptr_t)component, JANUS_FOREVER, &status), 0);
    return NULL;
}

/* Each replacement is news to all of them. */
void await_in_a_crowd(void)
{
    const uint32_t program = load("single", 1);
    const uintptr_t single = create(program, DESK_REST);
    pthread_t crowd[CROWD];
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 << 10);
    for (int i = 0; i < CROWD; i++)
        EXPECT(pthread_create(&crowd[i], &small, await_end, (void *)single), 0);
    for (int i = 0; i < 50; i++)
        EXPECT(control_replace(single, program, JANUS_FOREVER), 0);
    EXPECT(control_destroy(single), 0);
    for (int i = 0; i < CROWD; i++)
        EXPECT(pthread_join(crowd[i], NULL), 0);
}

static long load_shared(void)
{
    return load_described(&shared_description, NULL);
}

void a_storm_leaves_nothing_behind(void)
{
    shared_description = describe("plugin");
    storm(load_shared, janus_find("plugin-0"), PLUGINS, strtol(getenv("storm") ?: "0", NULL, 10));
    free((void *)shared_description.functions);
}

void all_places_and_programs_are_still_there(void)
{
    uint32_t programs[2 * PLUGINS];
    uint32_t made[PLUGINS];

    for (int i = 0; i < 2 * PLUGINS; i++)
        programs[i] = load("plugin", i);
    for (int i = 0; i < PLUGINS; i++)
        made[i] = create(programs[i], DESK_USE_ALL);
    for (int i = 0; i < PLUGINS; i++)
        EXPECT(end_of(made[i]), 0);
    for (int i = 0; i < 2 * PLUGINS; i++)
        EXPECT(control_unload(programs[i]), 0);
}

static void *fault_soon(void *unused)
{
    (void)unused;
    usleep(5000);
    __builtin_trap();
}

static void *call_for_ever(void *unused)
{
    plugin_act(DESK_SPIN);
    return unused;
}

/* They use up the budget on main's core, which must also pay for the plugin's destruction. */
void fault_while_a_plugin_keeps_threads(const char *kind)
{
    pthread_t thread;

    desk_put(DESK_LEVEL, machine_level());
    desk_put(DESK_PHASE, 1);
    create(load("single", 1), strcmp(kind, "awaited") == 0 ? DESK_AWAIT_SPINNER : DESK_REST);
    janus_create_threads_on(1);
    EXPECT(pthread_create(&thread, NULL, fault_soon, NULL), 0);
    janus_create_threads_on(0);
    if (strcmp(kind, "pair") == 0)
        EXPECT(pthread_create(&thread, NULL, call_for_ever, NULL), 0);
    if (strcmp(kind, "fifo") == 0)
        EXPECT(pthread_setschedparam(
                   pthread_self(), SCHED_FIFO,
                   &(struct sched_param){.sched_priority = sched_get_priority(janus_thread())}),
               0);
    call_for_ever(NULL);
}
