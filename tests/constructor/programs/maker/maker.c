/* Plays each case in turn, and says which have passed. Its last case is its own fault. */
#include <interfaces/system.h>
#include <janus/self.h>
#include <stdio.h>
#include <stdlib.h>

#include "scenes.h"
#include "steps.h"

static uint64_t own_level(void)
{
    uint64_t total = 0;
    uint64_t left = 0;

    janus_trim(); /* what malloc keeps for later */
    system_memory(&total, &left);
    return left;
}

static void play(const char *name, void (*scene)(void))
{
    const uint64_t machine = machine_level();
    const uint64_t own = own_level();

    scene();
    EXPECT(machine_level(), machine);
    EXPECT(own_level(), own);
    printf("passed: %s\n", name);
}

#define PLAY(scene) play(#scene, scene)

int main(void)
{
    map_file();
    /* The C library keeps what it takes for these. */
    printf("the file has %zu bytes\n", file_bytes);
    free((void *)describe("plugin").functions);

    if (getenv("only_churn")) {
        PLAY(churn);
        return 0;
    }
    if (getenv("only_crowd")) {
        await_in_a_crowd();
        return 0;
    }
    if (getenv("only_races")) {
        a_successor_has_all_of_a_region_or_nothing();
        a_deletion_waits_for_no_clients_allocation();
        puts("the races are over");
        return 0;
    }
    if (getenv("kept_threads") && !note(DESK_PHASE))
        fault_while_a_plugin_keeps_threads(getenv("kept_threads"));
    if (getenv("storm")) {
        PLAY(a_storm_leaves_nothing_behind);
        PLAY(all_places_and_programs_are_still_there);
        return 0;
    }
    if (note(DESK_PHASE)) {
        EXPECT(machine_level(), note(DESK_LEVEL));
        PLAY(all_places_and_programs_are_still_there);
        puts("passed: what_a_creator_made_ends_with_it");
        exit(0);
    }
    PLAY(a_template_bounds_how_many_there_are);
    PLAY(a_template_bounds_what_each_uses);
    PLAY(only_the_creator_has_a_say);
    PLAY(the_copy_outlasts_its_file_and_its_handle);
    PLAY(a_replacement_is_kept_only_if_it_gets_ready);
    PLAY(rights_outlast_a_replacement_but_not_a_deletion);
    PLAY(a_revocation_by_a_server_ends_with_its_deletion);
    PLAY(regions_outlast_a_replacement_but_not_a_deletion);
    PLAY(false_features_harm_nobody_else);
    PLAY(a_refusal_names_its_cause);
    PLAY(churn);

    desk_put(DESK_LEVEL, machine_level());
    desk_put(DESK_PHASE, 1);
    for (int i = 0; i < PLUGINS; i++)
        create(load("plugin", i), DESK_BUSY);
    create(load("single", 1), DESK_REST);
    (void)fflush(NULL);
    __builtin_trap();
}
