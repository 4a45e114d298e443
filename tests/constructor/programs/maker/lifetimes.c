/* What outlasts an unloading, a replacement and a deletion. */
#include <string.h>

#include "scenes.h"
#include "steps.h"

enum {
    MILLISECOND = 1000000,
};

void the_copy_outlasts_its_file_and_its_handle(void)
{
    const uint32_t program = load("single", 4);

    memset(file, 0xcc, file_bytes);
    const uint32_t single = create(program, DESK_REST);
    EXPECT(control_unload(program), 0);
    EXPECT(plugin_act(DESK_FAULT), JANUS_SERVER_DIED);
    EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 4);
    discard(single);
    EXPECT(plugin_version(), JANUS_SERVER_DIED);
}

void a_replacement_is_kept_only_if_it_gets_ready(void)
{
    const uint32_t first = load("single", 1);
    const uint32_t single = create(first, DESK_REST);
    const uint32_t other = load("plugin", 9);
    uint32_t next = load("single", 2);

    EXPECT(control_unload(first), 0);
    EXPECT(control_replace(single, other, JANUS_FOREVER), -EINVAL);
    EXPECT(control_replace(single, first, JANUS_FOREVER), -EBADF);
    EXPECT(plugin_version(), 1);
    EXPECT(control_replace(single, next, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 2);
    EXPECT(control_unload(next), 0);
    EXPECT(plugin_act(DESK_FAULT), JANUS_SERVER_DIED);
    EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 2);

    next = load("single", 3);
    for (uint32_t deed = DESK_FAULT; deed <= DESK_HANG; deed++) {
        const uint64_t deadline =
            deed == DESK_HANG ? janus_now() + 50 * MILLISECOND : JANUS_FOREVER;

        desk_put(DESK_INIT, deed);
        EXPECT(control_replace(single, next, deadline), deed == DESK_HANG ? -ETIMEDOUT : -ECHILD);
        desk_put(DESK_INIT, DESK_REST);
        EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
        EXPECT(plugin_version(), 2);
    }

    /* One that has ended stays so after a failure, and runs after a success. */
    uint8_t status = 0;
    EXPECT(plugin_act(DESK_EXIT), JANUS_SERVER_DIED);
    EXPECT(control_await_gone(single, JANUS_FOREVER, &status), 0);
    desk_put(DESK_INIT, DESK_FAULT);
    EXPECT(control_replace(single, next, JANUS_FOREVER), -ECHILD);
    EXPECT(control_await_gone(single, JANUS_FOREVER, &status), 0);
    EXPECT(control_create(single), 0);
    EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 2);
    EXPECT(control_destroy(single), 0);
    EXPECT(control_replace(single, next, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 3);
    discard(single);
    EXPECT(control_unload(next), 0);
    EXPECT(control_unload(other), 0);
}

void rights_outlast_a_replacement_but_not_a_deletion(void)
{
    const uint32_t program = load("single", 1);
    const uint32_t plugin = load("plugin", 1);
    uint32_t single = create(program, DESK_REST);

    EXPECT(plugin_act(DESK_GIVE_UP_VAULT), 1);
    EXPECT(control_replace(single, program, JANUS_FOREVER), 0);
    EXPECT(plugin_act(DESK_OPEN_VAULT), JANUS_REVOKED);
    discard(single);
    single = create(program, DESK_REST);
    EXPECT(plugin_act(DESK_OPEN_VAULT), 0);

    uint32_t taker = create(plugin, DESK_REST);
    EXPECT(desk_delegate_vault(taker), 1);
    discard(taker);
    EXPECT(end_of(create(plugin, DESK_OPEN_VAULT)), 1);

    desk_put(DESK_TARGET, taker = create(plugin, DESK_REST));
    EXPECT(plugin_act(DESK_PASS_VAULT_ON), 1);
    discard(single);
    desk_put(DESK_MAIN, DESK_OPEN_VAULT);
    EXPECT(control_replace(taker, plugin, JANUS_FOREVER), 0);
    EXPECT(end_of(taker), 1);
    EXPECT(control_unload(program), 0);
    EXPECT(control_unload(plugin), 0);
}

void a_revocation_by_a_server_ends_with_its_deletion(void)
{
    const uint32_t program = load("single", 1);
    uint32_t single = create(program, DESK_REST);

    EXPECT(plugin_act(DESK_SHUT_MAKER_OUT), 2);
    EXPECT(plugin_version(), JANUS_REVOKED);
    discard(single);
    EXPECT(plugin_version(), JANUS_SERVER_DIED);
    single = create(program, DESK_REST);
    EXPECT(plugin_version(), 1);
    discard(single);
    EXPECT(control_unload(program), 0);
}

void regions_outlast_a_replacement_but_not_a_deletion(void)
{
    const uint32_t program = load("single", 1);
    uint32_t single = create(program, DESK_REST);
    struct janus_region kept;
    struct janus_region freed;

    EXPECT(plugin_share(1, &kept) || plugin_share(1, &freed), 0);
    const uint32_t freed_id = freed.id;
    *(char *)kept.base = 'k';
    *(char *)freed.base = 'f';
    EXPECT(janus_region_free(&freed), 0);
    EXPECT(control_replace(single, program, JANUS_FOREVER), 0);
    EXPECT(act_on_region(DESK_ASK_FOR_REGION, kept.id), true);
    EXPECT(act_on_region(DESK_PEEK_AT_REGION, kept.id), 'k');

    discard(single);
    single = create(program, DESK_REST);
    EXPECT(act_on_region(DESK_PEEK_AT_REGION, freed_id), JANUS_SERVER_DIED);
    EXPECT(act_on_region(DESK_PEEK_AT_REGION, kept.id), JANUS_SERVER_DIED);
    EXPECT(act_on_region(DESK_ASK_FOR_REGION, kept.id), false);
    EXPECT(*(char *)kept.base, 'k');
    EXPECT(janus_region_free(&kept) || plugin_share(1, &kept), 0);
    EXPECT(act_on_region(DESK_ASK_FOR_REGION, kept.id), true);
    EXPECT(janus_region_free(&kept), 0);
    discard(single);
    EXPECT(control_unload(program), 0);
}
