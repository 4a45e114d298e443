#include "constructor/build/links.h"

#include <errno.h>

#include "constructor/build/spaces.h"
#include "constructor/memory/memory.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

enum {
    NOT_HELD = 0,
    /* By the spec, the server or a controller: it depends on no other holder. */
    HELD_OUTRIGHT = CONSTRUCTOR_ID,
    GIVERS_OFFSET = HEAP_AREA + PAGE_BYTES,
};

/* For each link of each component: one of the two above, or the id of whoever delegated it. */
static uint16_t *givers;

static uint16_t *giver_of(const struct component *client, uint32_t link)
{
    return &givers[client->first_link + link];
}

uint64_t links_state_pages(void)
{
    const struct component *last = &components[plan->component_count];

    return pages_for(sizeof *givers * (last->first_link + last->plan->link_count));
}

long links_init(void)
{
    const struct component *self = &components[CONSTRUCTOR_ID];

    TRY(memory_map_zeros(self, GIVERS_OFFSET, links_state_pages(), self));
    givers = (uint16_t *)(self->base + GIVERS_OFFSET);
    FOR_EACH_COMPONENT (client, CONSTRUCTOR_ID) {
        for (uint32_t link = 0; link < client->plan->link_count; link++)
            *giver_of(client, link) = image_links(client)[link].is_held ? HELD_OUTRIGHT : NOT_HELD;
    }
    return 0;
}

bool links_use_gate(const struct component *client, uint32_t link)
{
    const struct component *server = image_server(client, link);

    return uses_gates() && SLOT_FIRST_IMPORT + link < GATE_SLOTS && server != client &&
           spaces_contain(client, server);
}

/* Makes the client's slot, and with it the gate's entry, say what we know. */
static void update(const struct component *client, uint32_t link)
{
    const struct component *server = image_server(client, link);
    uint32_t slot = SLOT_FIRST_IMPORT + link;

    if (!component_is_built(client))
        return;
    if (*giver_of(client, link) == NOT_HELD) {
        kernel_call(SYS_CAPABILITY_DELETE, table_slot(client), slot);
        return;
    }
    /* A server can fault at any point of this, and then the kernel refuses. */
    if (server->state != COMPONENT_READY ||
        kernel_call(SYS_ENDPOINT_CREATE, component_slot(server), SLOT_SPARE,
                    server->base + image_links(client)[link].function) < 0 ||
        kernel_call(SYS_CAPABILITY_COPY, SLOT_SPARE, table_slot(client), slot,
                    COPY_REPLACE | (links_use_gate(client, link) ? COPY_WITH_GATE : 0)) < 0)
        kernel_call(SYS_CAPABILITY_COPY, BOOT_SLOT_DEAD_ENDPOINT, table_slot(client), slot,
                    COPY_REPLACE);
    kernel_call(SYS_CAPABILITY_DELETE, BOOT_SLOT_CAPABILITY_TABLE, SLOT_SPARE);
}

void links_install(const struct component *client)
{
    for (uint32_t link = 0; link < client->plan->link_count; link++) {
        update(client, link);
        lock_pause();
    }
}

void links_reconnect(const struct component *server)
{
    FOR_EACH_COMPONENT (client, component_id(server) + 1) {
        /* One that has yet to start gets all of its links then. */
        for (uint32_t link = 0;
             client->state != COMPONENT_LOADED && link < client->plan->link_count; link++) {
            if (image_server(client, link) == server)
                update(client, link);
            lock_pause();
        }
        lock_pause();
    }
}

static bool holds(const struct component *holder, const struct plan_link *wanted)
{
    for (uint32_t link = 0; link < holder->plan->link_count; link++) {
        const struct plan_link *own = &image_links(holder)[link];

        lock_pause();
        if (own->server == wanted->server && own->function == wanted->function)
            return *giver_of(holder, link) != NOT_HELD;
    }
    return false;
}

static void set_giver(const struct component *client, uint32_t link, uint32_t giver)
{
    *giver_of(client, link) = giver;
    update(client, link);
}

static bool owns(const struct component *caller, const struct component *server)
{
    return caller == server || component_has(caller, PLAN_GRANTS_CONTROL);
}

long links_delegate(const struct component *caller, const struct component *server,
                    const struct component *client)
{
    bool is_owner = owns(caller, server);
    bool holds_any = is_owner;
    long given = 0;

    for (uint32_t link = 0; link < client->plan->link_count; link++) {
        lock_pause();
        if (image_server(client, link) != server ||
            !(is_owner || holds(caller, &image_links(client)[link])))
            continue;
        holds_any = true;
        if (*giver_of(client, link) == NOT_HELD) {
            set_giver(client, link, is_owner ? HELD_OUTRIGHT : component_id(caller));
            given++;
        }
    }
    return holds_any ? given : -EPERM;
}

/* Takes the calls whose giver no longer holds them. Returns whether there were any. */
static bool revoke_orphans(const struct component *server)
{
    bool found = false;

    FOR_EACH_COMPONENT (client, component_id(server) + 1) {
        for (uint32_t link = 0; link < client->plan->link_count; link++) {
            uint32_t giver = *giver_of(client, link);

            lock_pause();
            if (giver > HELD_OUTRIGHT && image_server(client, link) == server &&
                !holds(&components[giver], &image_links(client)[link])) {
                set_giver(client, link, NOT_HELD);
                found = true;
            }
        }
    }
    return found;
}

long links_revoke(const struct component *caller, const struct component *server,
                  const struct component *client)
{
    bool takes_all = caller == client || owns(caller, server);
    long taken = 0;

    for (uint32_t link = 0; link < client->plan->link_count; link++) {
        uint32_t giver = *giver_of(client, link);

        lock_pause();
        if (image_server(client, link) == server && giver != NOT_HELD &&
            (takes_all || giver == component_id(caller))) {
            set_giver(client, link, NOT_HELD);
            taken++;
        }
    }
    while (taken && revoke_orphans(server))
        continue;
    return taken;
}
