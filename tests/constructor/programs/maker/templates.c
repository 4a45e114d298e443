/* What a template bounds, and who has a say over what is made from it. */
#include <stdio.h>

#include "scenes.h"
#include "steps.h"

enum {
    FAULTED = 70,
};

void a_template_bounds_how_many_there_are(void)
{
    const uint32_t program = load("plugin", 1);
    uint32_t made[PLUGINS + 1] = {0};

    for (int i = 0; i < PLUGINS; i++) {
        char name[16];

        (void)snprintf(name, sizeof name, "plugin-%d", i);
        EXPECT(made[i] = create(program, DESK_REST), janus_find(name));
    }
    EXPECT(control_create_from(program, &made[PLUGINS]), -EAGAIN);
    discard(made[1]);
    EXPECT(control_delete(made[1], 0), -ESRCH);
    EXPECT(control_replace(made[1], program, 0), -ESRCH);
    EXPECT(control_create(made[1]), -ESRCH);
    EXPECT(desk_create(made[1]), -ESRCH);
    EXPECT(create(program, DESK_REST), made[1]);
    EXPECT(control_unload(program), 0);
    EXPECT(control_unload(program), -EBADF);
    EXPECT(control_create_from(program, &made[PLUGINS]), -EBADF);
    for (int i = PLUGINS; i--;)
        discard(made[i]);
}

void a_template_bounds_what_each_uses(void)
{
    const uint32_t program = load("plugin", 1);

    EXPECT(end_of(create(program, DESK_USE_ALL)), 0);
    EXPECT(end_of(create(program, DESK_EXIT)), 7);
    EXPECT(end_of(create(program, DESK_FAULT)), FAULTED);

    /* Its static data comes out of the template's memory, and a failed start is not the system's.
     */
    const uint64_t before = machine_level();
    uint32_t made = create(program, DESK_REST);
    EXPECT(before - machine_level(), 1 << 20);
    discard(made);
    desk_put(DESK_INIT, DESK_EXIT);
    EXPECT(control_create_from(program, &made), 0);
    EXPECT(control_await_ready(made, JANUS_FOREVER), -ECHILD);
    EXPECT(end_of(made), 7);
    EXPECT(control_unload(program), 0);
}

void only_the_creator_has_a_say(void)
{
    const uint32_t program = load("plugin", 1);
    const uint32_t first = create(program, DESK_REST);
    uint32_t made = 0;

    desk_put(DESK_TARGET, first);
    desk_put(DESK_PROGRAM, program);
    EXPECT(end_of(create(program, DESK_MEDDLE)), 0);
    EXPECT(desk_meddle(first, program), 0);
    EXPECT(control_destroy(janus_find("desk")), -EPERM);
    EXPECT(control_delete(janus_find("desk"), 0), -EPERM);
    EXPECT(control_replace(janus_find("desk"), program, 0), -EPERM);
    EXPECT(control_delete(janus_find("foreign"), 0), -EPERM);
    EXPECT(control_delete(0, 0), -ESRCH);
    EXPECT(control_delete(UINT32_MAX, 0), -ESRCH);
    EXPECT(control_destroy(UINT32_MAX), -EPERM);
    EXPECT(control_create_from(UINT32_MAX, &made), -EBADF);
    EXPECT(try_load("foreign"), -EPERM);
    EXPECT(try_load("plugin-0"), -EPERM);
    EXPECT(try_load("a-name-that-is-longer-than-any-templates-can-be"), -EPERM);
    discard(first);
    EXPECT(control_unload(program), 0);
}
