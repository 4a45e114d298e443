#include "constructor/build/links.h"

#include <errno.h>

#include "constructor/build/loader.h"
#include "constructor/build/spaces.h"
#include "constructor/memory/mappings.h"
#include "constructor/state/reach.h"
#include "constructor/state/try.h"

enum {
    NOT_HELD = 0,
    /* By the spec, the server or a controller: it depends on no other holder. */
    HELD_OUTRIGHT = CONSTRUCTOR_ID,
    GIVERS_OFFSET = HEAP_AREA + PAGE_BYTES,
};

/*
 * For each link of each component: one of the two above, or the id of whoever delegated it. Links
 * to the constructor and the scheduler, which come first, are always held and have no entry.
 */
static uint16_t *givers;

static uint32_t first_revocable(const struct component *client)
{
    FOR_EACH_SERVER (server, client) {
        if (server->id > SCHEDULER_ID)
            return server->first_link;
    }
    return client->template->link_count;
}

static uint16_t *giver_of(const struct component *client, uint32_t link)
{
    return &givers[client->links_end - (client->template->link_count - link)];
}

static bool is_held(const struct component *client, uint32_t link)
{
    return image_links(client)[link].server <= SCHEDULER_ID || *giver_of(client, link) != NOT_HELD;
}

static bool imports(const struct component *client, uint32_t link)
{
    return client->program && program_slot(client->program, link);
}

uint64_t links_state_pages(void)
{
    uint32_t count = 0;

    FOR_EACH_COMPONENT (client, CONSTRUCTOR_ID)
        client->links_end = count += client->template->link_count - first_revocable(client);
    return pages_for(sizeof *givers * count);
}

static uint32_t first_giver(const struct component *client, uint32_t link)
{
    return image_links(client)[link].is_held ? HELD_OUTRIGHT : NOT_HELD;
}

long links_init(void)
{
    const struct component *self = &components[CONSTRUCTOR_ID];

    TRY(memory_map_zeros((struct pages){self, GIVERS_OFFSET, links_state_pages()}, NULL));
    givers = (uint16_t *)(self->base + GIVERS_OFFSET);
    FOR_EACH_COMPONENT (client, CONSTRUCTOR_ID) {
        for (uint32_t link = first_revocable(client); link < client->template->link_count; link++)
            *giver_of(client, link) = first_giver(client, link);
    }
    return 0;
}

bool links_use_gate(const struct component *client, uint32_t slot)
{
    const struct component *server = image_server_in(client, slot);

    return uses_gates() && slot < GATE_SLOTS && server != client && spaces_contain(client, server);
}

/*
 * Fails if the server has just faulted, or if the slot leads there already: its replacement would
 * refuse the calls of another core meanwhile.
 */
static bool connect(const struct component *client, uint32_t slot, const struct component *server,
                    uint32_t function)
{
    const long status = kernel_call(
        SYS_ENDPOINT_CREATE, component_slot(server), table_slot(client), slot,
        COPY_REPLACE | COPY_SPARE_LIVE | (links_use_gate(client, slot) ? COPY_WITH_GATE : 0),
        server->base + program_export(server->program, function));

    return status >= 0;
}

/* Makes the client's slot, and with it the gate's entry, say what we know. */
static void update(const struct component *client, uint32_t link)
{
    const struct plan_link *wanted = &image_links(client)[link];
    const struct component *server = &components[wanted->server];

    if (!component_is_built(client) || !imports(client, link))
        return;
    const uint32_t slot = program_slot(client->program, link);
    if (!is_held(client, link)) {
        kernel_call(SYS_CAPABILITY_DELETE, table_slot(client), slot);
        return;
    }
    /* That fills only an empty slot. Any other leads to this instance or to a dead one. */
    if (server->state != COMPONENT_READY || !connect(client, slot, server, wanted->function))
        loader_grant(client, slot, BOOT_SLOT_DEAD_ENDPOINT);
}

void links_install(const struct component *client)
{
    for (uint32_t i = 0; i < client->program->import_count; i++) {
        update(client, program_imports(client->program)[i].link);
        lock_pause();
    }
}

struct span {
    uint32_t first;
    uint32_t end;
};

static struct span links_to(const struct component *client, const struct component *server)
{
    const struct plan_server *found = image_find_server(client, component_id(server));

    return found ? (struct span){found->first_link, found->first_link + found->link_count}
                 : (struct span){0};
}

void links_reconnect(const struct component *server)
{
    FOR_EACH_VISITOR (client, server) {
        const struct span links = links_to(client, server);

        /* One that has yet to start gets all of its links then. */
        for (uint32_t link = links.first; client->state != COMPONENT_LOADED && link < links.end;
             link++) {
            update(client, link);
            lock_pause();
        }
        lock_pause();
    }
}

static bool holds(const struct component *holder, const struct plan_link *wanted)
{
    const struct span links = links_to(holder, &components[wanted->server]);

    for (uint32_t link = links.first; link < links.end; link++) {
        lock_pause();
        if (image_links(holder)[link].function == wanted->function)
            return imports(holder, link) && is_held(holder, link);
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
    const struct span links = links_to(client, server);
    bool is_owner = owns(caller, server);
    bool holds_any = is_owner;
    long given = 0;

    for (uint32_t link = links.first; link < links.end; link++) {
        lock_pause();
        if (!(is_owner || holds(caller, &image_links(client)[link])))
            continue;
        holds_any |= imports(client, link);
        if (*giver_of(client, link) == NOT_HELD) {
            components[component_id(caller)].has_passed_calls_on |= !is_owner;
            set_giver(client, link, is_owner ? HELD_OUTRIGHT : component_id(caller));
            given += imports(client, link);
        }
    }
    return holds_any ? given : -EPERM;
}

/* Takes the calls whose giver no longer holds them. Returns whether there were any. */
static bool revoke_orphans(const struct component *server)
{
    bool found = false;

    FOR_EACH_VISITOR (client, server) {
        const struct span links = links_to(client, server);

        for (uint32_t link = links.first; link < links.end; link++) {
            uint32_t giver = *giver_of(client, link);

            lock_pause();
            if (giver > HELD_OUTRIGHT && !holds(&components[giver], &image_links(client)[link])) {
                set_giver(client, link, NOT_HELD);
                found = true;
            }
        }
        lock_pause();
    }
    return found;
}

static void reset(const struct component *client, const struct component *server)
{
    const struct span links = links_to(client, server);

    lock_pause();
    for (uint32_t link = links.first; link < links.end; link++) {
        set_giver(client, link, first_giver(client, link));
        lock_pause();
    }
}

/* The locks let a change that is under way finish first. None begins for a vacant place. */
void links_vacate(struct component *vacant)
{
    FOR_EACH_SERVER (each, vacant) {
        struct component *server = &components[each->id];

        if (each->id <= SCHEDULER_ID)
            continue;
        job_lock(&server->delegation_lock);
        /* Or the place's next component would count as the giver of what this one passed on. */
        while (vacant->has_passed_calls_on && revoke_orphans(server))
            continue;
        reset(vacant, server);
        janus_unlock(&server->delegation_lock);
    }
    vacant->has_passed_calls_on = false;
    job_lock(&vacant->delegation_lock);
    FOR_EACH_VISITOR (client, vacant)
        reset(client, vacant);
    janus_unlock(&vacant->delegation_lock);
}

long links_revoke(const struct component *caller, const struct component *server,
                  const struct component *client)
{
    const struct span links = links_to(client, server);
    bool takes_all = caller == client || owns(caller, server);
    bool may_orphan = false;
    long taken = 0;

    for (uint32_t link = links.first; link < links.end; link++) {
        lock_pause();
        uint32_t giver = *giver_of(client, link);
        if (giver != NOT_HELD && (takes_all || giver == component_id(caller))) {
            set_giver(client, link, NOT_HELD);
            taken += imports(client, link);
            may_orphan = client->has_passed_calls_on;
        }
    }
    while (may_orphan && revoke_orphans(server))
        continue;
    return taken;
}
